package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func addEncodings(r *registry) {
	r.add("md5", "(text or blob)", "The MD5 digest, in hexadecimal.", "left(md5('abc'), 8)", "90015098", digest(md5.New))
	r.add("sha1 sha", "(text or blob)", "The SHA-1 digest, in hexadecimal.", "left(sha1('abc'), 8)", "a9993e36", digest(sha1.New))
	r.add("sha256", "(text or blob)", "The SHA-256 digest, in hexadecimal.", "left(sha256('abc'), 8)", "ba7816bf", digest(sha256.New))
	r.add("sha2", "(text or blob, bits)", "A SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal.", "left(sha2('abc', 512), 8)", "ddaf35a1",
		onBytes(varchar, func(r *row) error {
			k := slices.Index([]int64{0, 224, 256, 384, 512}, r.int(1))
			if k < 0 {
				return r.setNull()
			}
			return r.setDigest([...]func() hash.Hash{sha256.New, sha256.New224, sha256.New, sha512.New384, sha512.New}[k]())
		}, bigint).total())
	r.add("crc32", "(text or blob)", "The CRC-32 checksum.", "crc32('abc')", "891568578",
		onBytes(bigint, func(r *row) error { return r.setInt(int64(crc32.ChecksumIEEE(r.bytes(0)))) }).total())
	r.add("murmur2", "(text or blob)", "The 32-bit hash by which Kafka and Pinot choose a partition.", "murmur2('foobar')", "-790332482",
		onBytes(bigint, func(r *row) error { return r.setInt(int64(murmur2(r.bytes(0)))) }).total())
	r.add("java_hash", "(text or blob)", "Java's hashCode of a String, or of an array of bytes.", "java_hash('hello')", "99162322",
		onBytes(bigint, func(r *row) error { return r.setInt(int64(javaHash(r.bytes(0), r.args[0].Type.Kind == vector.Blob))) }).total())
	r.add("hex to_hex", "(text, blob or integer)", "The bytes, or the number, in hexadecimal.", "hex(255)", "FF",
		onBytes(varchar, func(r *row) error {
			r.buf = hex.AppendEncode(r.buf[:0], r.bytes(0))
			return r.setText(appendCased(r.text(), asString(r.buf), unicode.UpperCase))
		}), inBase(16))
	r.add("unhex from_hex", "(text)", "The bytes that hexadecimal text stands for.", "unhex('4142')", "AB", takes(blob, func(r *row) error {
		r.buf = append(append(r.buf[:0], "0"[:len(r.str(0))%2]...), r.str(0)...)
		return r.setDecoded(hex.AppendDecode(r.text(), r.buf))
	}, varchar))
	r.add("bin to_binary", "(integer)", "The number in binary.", "bin(5)", "101", inBase(2))
	r.add("to_base", "(integer, base[, length])", "A number that is not negative, in a base from 2 to 36, with zeros in front up to length.", "to_base(255, 16, 4)", "00FF",
		takesFrom(2, varchar, func(r *row) error {
			if r.int(0) < 0 || r.int(1) < 2 || r.int(1) > 36 || uint64(r.intOr(2, 0)) > 64 {
				return r.invalid("it needs a number from 0, a base from 2 to 36 and a length up to 64")
			}
			r.buf = strconv.AppendInt(r.buf[:0], r.int(0), int(r.int(1)))
			dst, _ := appendRepeated(r.text(), "0", r.intOr(2, 0)-int64(len(r.buf)))
			return r.setText(appendCased(dst, asString(r.buf), unicode.UpperCase))
		}, bigint, bigint, bigint))
	r.add("to_base64 base64", "(blob or text)", "The bytes in Base64.", "to_base64('abc'::BLOB)", "YWJj",
		onBytes(varchar, func(r *row) error { return r.setText(base64.StdEncoding.AppendEncode(r.text(), r.bytes(0))) }))
	r.add("from_base64", "(text)", "The bytes that Base64 text stands for.", "from_base64('YWJj')", "abc",
		takes(blob, func(r *row) error { return r.setDecoded(base64.StdEncoding.AppendDecode(r.text(), r.bytes(0))) }, varchar))
	r.add("encode", "(text)", "The text's UTF-8 bytes.", "encode('ï')", `\xC3\xAF`, takesBatch(blob, identity, varchar).total())
	r.add("decode", "(blob)", "The text that UTF-8 bytes stand for.", `decode('\xC3\xAF'::BLOB)`, "ï",
		takes(varchar, func(r *row) error { return r.setUTF8(r.str(0)) }, blob))
	r.add("url_encode", "(text)", "Escapes all but letters, digits and -_.~ with %.", "url_encode('a b/c')", "a%20b%2Fc",
		takes(varchar, func(r *row) error { return r.setString(strings.ReplaceAll(url.QueryEscape(r.str(0)), "+", "%20")) }, varchar))
	r.add("url_decode", "(text)", "Undoes % escapes, and keeps any that are malformed.", "url_decode('a%20b%')", "a b%", takes(varchar, func(r *row) error {
		text := r.str(0)
		r.buf = r.buf[:0]
		for i := 0; i < len(text); i++ {
			c := text[i]
			if c == '%' {
				if decoded, ok := hexByte(text[i+1:]); ok {
					c, i = decoded, i+2
				}
			}
			r.buf = append(r.buf, c)
		}
		return r.setUTF8(asString(r.buf))
	}, varchar))
}

// onBytes takes text or a blob, and then the given parameters.
func onBytes(result vector.Type, f rowFunc, rest ...vector.Type) overload {
	return func(c *call) (*Scalar, error) {
		return c.first(takes(result, f, append([]vector.Type{varchar}, rest...)...), takes(result, f, append([]vector.Type{blob}, rest...)...))
	}
}

func digest(newHash func() hash.Hash) overload {
	return onBytes(varchar, func(r *row) error {
		if r.memoized == nil {
			r.memoized = newHash()
		}
		return r.setDigest(r.memoized.(hash.Hash))
	}).total()
}

func (r *row) setDigest(h hash.Hash) error {
	h.Reset()
	h.Write(r.bytes(0))
	r.buf = h.Sum(r.buf[:0])
	return r.setText(hex.AppendEncode(r.text(), r.buf))
}

// inBase writes the two's complement of an integer.
func inBase(base int) overload {
	f := func(r *row) error {
		x := r.exact(0)
		r.buf = r.buf[:0]
		if x.Hi != 0 && r.args[0].Type.Kind == vector.HugeInt {
			r.buf = strconv.AppendUint(r.buf, uint64(x.Hi), base)
			r.buf, _ = appendRepeated(r.buf, "0", int64(len(strconv.FormatUint(1<<63, base))-len(strconv.FormatUint(x.Lo, base))))
		}
		r.buf = strconv.AppendUint(r.buf, x.Lo, base)
		return r.setText(appendCased(r.text(), asString(r.buf), unicode.UpperCase))
	}
	return func(c *call) (*Scalar, error) {
		isWide := len(c.args) == 1 && c.args[0].Type.Class() == vector.WideClass
		return c.first(takes(varchar, f, bigint).unless(isWide).total(), takes(varchar, f, hugeint).total())
	}
}

func (r *row) setDecoded(decoded []byte, err error) error {
	if err != nil {
		return sqlerr.New(sqlerr.Conversion, "%s cannot read %q", r.name, excerpt(r.str(0)))
	}
	return r.setText(decoded)
}

func (r *row) setUTF8(text string) error {
	if !utf8.ValidString(text) {
		return sqlerr.New(sqlerr.Conversion, "%s: the bytes are not UTF-8", r.name)
	}
	return r.setString(text)
}
