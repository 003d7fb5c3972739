package source

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// plainText returns data as UTF-8 with LF line ends and no byte order marks.
func plainText(file string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{Position: Position{File: file}, Err: err}
	}
	text = replace(text, "\r\n", "\n")
	text = replace(text, "\r", "\n")
	text = replace(text, "\n"+byteOrderMark, "\n") // cat leaves one at the start of each file
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	return text, checkCharacters(file, text)
}

func replace(text []byte, old, with string) []byte {
	if !bytes.Contains(text, []byte(old)) {
		return text
	}
	return bytes.ReplaceAll(text, []byte(old), []byte(with))
}

// checkCharacters refuses what is not text. Guessing an encoding would change values unnoticed.
func checkCharacters(file string, text []byte) error {
	if offset := bytes.IndexByte(text, 0); offset >= 0 {
		return Position{file, lineAt(text, offset)}.Errorf(
			"has a zero byte: the file is binary, or UTF-16 without a byte order mark; save it as UTF-8")
	}
	if utf8.Valid(text) {
		return nil
	}
	at := Position{File: file}
	for line := range bytes.Lines(text) {
		if at.Line++; !utf8.Valid(line) {
			break
		}
	}
	return at.Errorf("is not valid UTF-8; save the file as UTF-8")
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:offset], []byte("\n"))
}
