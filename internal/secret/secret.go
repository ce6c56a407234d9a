// Package secret reads secrets that options point to. No error here quotes an option's value, which may be a secret pasted by mistake.
package secret

import (
	"os"
	"regexp"

	"github.com/lakesql/lakesql/sqlerr"
)

var (
	variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]{0,99}$`)
	// keyLike matches an access key's id, and other random text in capitals. A name that long has an underscore.
	keyLike = regexp.MustCompile(`[A-Z0-9]{16}`)
)

// Variable is an environment variable that an option names. The zero Variable stands for an option that was not given.
type Variable struct{ option, name string }

// VariableOf returns the variable that an option names. It refuses a value that looks like a secret.
func VariableOf(options map[string]string, option string) (Variable, error) {
	name, given := options[option]
	if !given {
		return Variable{}, nil
	} else if !variableName.MatchString(name) || keyLike.MatchString(name) {
		return Variable{}, sqlerr.New(sqlerr.Invalid, "the option %s takes the name of an environment variable, in capitals as in PROD_ACCESS_KEY, and never the secret itself", option)
	}
	return Variable{option, name}, nil
}

// Given reports whether the option was.
func (v Variable) Given() bool { return v.name != "" }

// Read returns the variable's present value, so that a rotation shows at once. It is empty only if the option was not given.
func (v Variable) Read() (string, error) {
	value := os.Getenv(v.name)
	if v.Given() && value == "" {
		return "", sqlerr.New(sqlerr.Denied, "the environment variable that the option %s names is not set", v.option)
	}
	return value, nil
}
