package awsconfig

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/lakesql/lakesql/internal/secret"
	"github.com/lakesql/lakesql/sqlerr"
)

// No error in this file quotes an option's value, a variable or a file's contents: any of them may be a secret.

var variableOptions = [...]string{"access_key_env", "secret_key_env", "session_token_env"}

// referencedCredentials returns the provider of the credentials that options point to, or nil if they point to none.
func referencedCredentials(given map[string]string) (aws.CredentialsProvider, error) {
	var names variables
	for i, option := range variableOptions {
		var err error
		if names[i], err = secret.VariableOf(given, option); err != nil {
			return nil, err
		}
	}
	path, hasFile := given["credentials_file"]
	var problem string
	switch hasVariables := names != (variables{}); {
	case hasVariables && (!names[0].Given() || !names[1].Given()):
		problem = "the options access_key_env and secret_key_env go together, and session_token_env needs both"
	case hasVariables && (hasFile || given["profile"] != ""):
		problem = "the option access_key_env rules out credentials_file and profile"
	case hasVariables:
		return names, nil
	case !hasFile:
		return nil, nil
	case !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") || strings.ContainsAny(path, "\r\n"):
		problem = "the option credentials_file takes a path that is absolute or starts with ~/, and never the secret itself"
	default:
		return &credentialsFile{path: path, profile: given["profile"]}, nil
	}
	return nil, sqlerr.New(sqlerr.Invalid, "%s", problem)
}

// forOneRequest has the SDK ask again next time, so that a rotation shows at once.
func forOneRequest(c aws.Credentials) aws.Credentials {
	c.CanExpire, c.Expires = true, time.Now()
	return c
}

// variables are the names that the variableOptions give.
type variables [len(variableOptions)]secret.Variable

func (names variables) Retrieve(context.Context) (aws.Credentials, error) {
	var values [len(variableOptions)]string
	for i, name := range names {
		value, err := name.Read()
		if err != nil {
			return aws.Credentials{}, err
		}
		values[i] = strings.TrimSpace(value)
	}
	return forOneRequest(aws.Credentials{AccessKeyID: values[0], SecretAccessKey: values[1], SessionToken: values[2]}), nil
}

// maxCredentialsBytes bounds a credentials file, since a mistaken path may lead to anything.
const maxCredentialsBytes = 1 << 20

// credentialsFile gives the keys of one profile, and parses the file again whenever its contents differ.
type credentialsFile struct {
	path, profile string

	mu     sync.Mutex
	digest [sha256.Size]byte
	keys   aws.Credentials
}

func (f *credentialsFile) Retrieve(ctx context.Context) (aws.Credentials, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	path, digest, err := f.read()
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if err != nil {
		return aws.Credentials{}, fmt.Errorf("the file that the option credentials_file names cannot be read: %w", err)
	}
	if digest != f.digest {
		profile := f.profile
		if profile == "" {
			profile = config.DefaultSharedConfigProfile
		}
		shared, err := config.LoadSharedConfigProfile(ctx, profile, func(o *config.LoadSharedConfigOptions) {
			o.CredentialsFiles, o.ConfigFiles = []string{path}, []string{}
		})
		if err != nil || !shared.Credentials.HasKeys() {
			return aws.Credentials{}, errors.New("the file that the option credentials_file names has no aws_access_key_id and aws_secret_access_key for the profile")
		}
		f.digest, f.keys = digest, shared.Credentials
	}
	return forOneRequest(f.keys), nil
}

func (f *credentialsFile) read() (path string, digest [sha256.Size]byte, err error) {
	path = f.path
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", digest, err
		}
		path = filepath.Join(home, below)
	}
	if info, err := os.Stat(path); err != nil {
		return "", digest, err
	} else if !info.Mode().IsRegular() || info.Size() > maxCredentialsBytes {
		return "", digest, errors.New("it is no regular file of up to 1 MiB")
	}
	contents, err := os.ReadFile(path)
	return path, sha256.Sum256(contents), err
}
