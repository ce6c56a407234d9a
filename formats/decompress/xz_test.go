package decompress

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

func xzOf(t testing.TB, config xz.WriterConfig, text string) []byte {
	var out bytes.Buffer
	w, err := config.NewWriter(&out)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func readWithin(t testing.TB, limit int64, data []byte) (text string, peak int64, err error) {
	memory := meter.NewBudget(limit).Open()
	r, err := NewReader(memory, bytes.NewReader(data))
	if err != nil {
		return "", 0, err
	}
	all, err := io.ReadAll(io.LimitReader(r, 1<<20))
	if r.Close(); memory.Used() != 0 {
		t.Errorf("%d bytes were not given back", memory.Used())
	}
	return string(all), memory.Peak(), err
}

// withLastDictionary changes the size that the last block of a file states for its dictionary.
func withLastDictionary(file []byte, code byte) []byte {
	file = bytes.Clone(file)
	header := file[bytes.LastIndex(file, []byte("\x02\x00\x21\x01")):]
	header[4] = code
	binary.LittleEndian.PutUint32(header[8:], crc32.ChecksumIEEE(header[:8]))
	return file
}

func TestEveryXZDictionaryCountsAgainstTheBudget(t *testing.T) {
	const code16MiB, code4GiB = 24, 40
	text, small := strings.Repeat("some text ", 20), xz.WriterConfig{DictCap: 1 << 12}
	for place, file := range map[string][]byte{
		"the first block": xzOf(t, small, text),
		"a later block":   xzOf(t, xz.WriterConfig{DictCap: 1 << 12, BlockSize: 150}, text),
		"a later stream":  append(xzOf(t, small, text[:50]), xzOf(t, small, text[50:])...),
	} {
		if got, peak, err := readWithin(t, 32<<20, withLastDictionary(file, code16MiB)); got != text || err != nil || peak != 16<<20+xzState {
			t.Errorf("16 MiB in %s: got %q, %v with %d bytes", place, got, err, peak)
		}
		if _, _, err := readWithin(t, 32<<20, withLastDictionary(file, code4GiB)); !sqlerr.Is(err, sqlerr.Memory) {
			t.Errorf("4 GiB in %s: got %v", place, err)
		}
	}
}

func xzSamples(t testing.TB, text string) (files [][]byte) {
	for _, check := range []byte{xz.CRC32, xz.CRC64, xz.SHA256, xz.None} {
		files = append(files, xzOf(t, xz.WriterConfig{DictCap: 1 << 12, BlockSize: 20, CheckSum: check, NoCheckSum: check == xz.None}, text))
	}
	return files
}

func TestDamagedXZGivesNoWrongText(t *testing.T) {
	const text = "n,s\n1,one\n2,two\n3,three\n4,four\n"
	for i, file := range xzSamples(t, text) {
		padded := bytes.Join([][]byte{file, xzOf(t, xz.WriterConfig{DictCap: 1 << 12}, ""), file, nil}, make([]byte, 8))
		if got, _, err := readWithin(t, 8<<20, padded); got != text+text || err != nil {
			t.Errorf("sample %d: got %q, %v", i, got, err)
		}
		for at := len(xzMagic); at < len(file); at++ {
			if _, _, err := readWithin(t, 8<<20, file[:at]); !IsCutShort(err) {
				t.Errorf("sample %d, cut to %d bytes: got %v", i, at, err)
			}
			damaged, checked := bytes.Clone(file), file[7] != xz.None
			damaged[at] ^= 0x10
			if got, _, err := readWithin(t, 8<<20, damaged); checked && err == nil && got != text {
				t.Errorf("sample %d, damaged at %d: got %q", i, at, got)
			}
		}
	}
}

// FuzzXZ holds what is accepted to the library's own reader.
func FuzzXZ(f *testing.F) {
	for _, file := range xzSamples(f, strings.Repeat("abc", 15)) {
		f.Add(file[len(xzMagic):])
	}
	f.Fuzz(func(t *testing.T, rest []byte) {
		file := append([]byte(xzMagic), rest...)
		got, _, err := readWithin(t, 4<<20, file)
		if err != nil || len(got) == 1<<20 {
			return
		}
		r, err := xz.ReaderConfig{DictCap: 1 << 12}.NewReader(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		if want, err := io.ReadAll(r); err != nil || got != string(want) {
			t.Errorf("got %q, and the library %q, %v", got, want, err)
		}
	})
}
