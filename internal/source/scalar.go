package source

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var knownTags = []string{
	"!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp", "!!map", "!!seq", "!!set", "!!omap",
}

// oldBooleans are booleans in YAML 1.1, which kubectl reads, and strings in the library's YAML 1.2.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

var (
	digitsOnly  = regexp.MustCompile(`^[-+]?[0-9_]+$`)
	errTooLarge = errors.New("the integer does not fit in 64 bits with a sign; quote it to make it a string")
)

func scalar(node *yaml.Node) (any, error) {
	if truth, ok := oldBooleans[node.Value]; ok && (node.Style == 0 || node.Tag == "!!bool") {
		return truth, nil
	}
	if node.Tag == "!!str" {
		return node.Value, nil
	}
	var value any
	if node.Decode(&value) != nil { // The library's error quotes the value.
		return nil, errors.New("the value does not fit its tag")
	}
	return jsonScalar(value, node.Value)
}

func jsonScalar(value any, text string) (any, error) {
	switch value := value.(type) {
	case int:
		return int64(value), nil
	case uint64:
		return nil, errTooLarge
	case float64:
		return finite(value, text)
	case time.Time:
		return text, nil
	case string:
		if !utf8.ValidString(value) {
			return nil, errors.New("!!binary data is not UTF-8 and would be damaged; drop the tag to keep it as base64")
		}
	}
	return value, nil
}

func finite(number float64, text string) (any, error) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, errors.New("NaN and infinity do not exist in JSON; quote the value to make it a string")
	}
	if !digitsOnly.MatchString(text) {
		return number, nil
	}
	// The library falls back to a float, which loses digits.
	if whole, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64); err == nil {
		return whole, nil
	}
	if math.Abs(number) >= math.MaxInt64 {
		return nil, errTooLarge
	}
	return number, nil
}
