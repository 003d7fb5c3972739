package source

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
)

// ReadFile returns the content of a file or pipe of at most MaxBytes.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, FileError(path, err)
	}
	defer func() { _ = file.Close() }()

	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, FileError(path, err)
	case info.IsDir():
		return nil, Position{File: path}.Errorf("is a folder, not a file")
	}
	return ReadAll(path, file, info.Size())
}

// ReadAll reads a stream of at most MaxBytes. The expected size may be 0 or less where it is unknown.
func ReadAll(name string, stream io.Reader, expected int64) ([]byte, error) {
	if expected > MaxBytes {
		return nil, tooLarge(Position{File: name})
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(expected, 0)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(stream, MaxBytes+1)); err != nil {
		return nil, FileError(name, err)
	}
	if buffer.Len() > MaxBytes {
		return nil, tooLarge(Position{File: name})
	}
	return buffer.Bytes(), nil
}

// FileError turns an error of the file system into an *Error that names the path once.
func FileError(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &Error{Position: Position{File: path}, Err: err}
}
