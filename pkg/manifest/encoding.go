package manifest

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

// impostors are what ends up in place of a text, by how it begins.
var impostors = []struct{ start, name string }{
	{"\x1f\x8b", "a gzip archive"},
	{"PK\x03\x04", "a zip archive or an Office document"},
	{"\x00\x05\x16\x07", "a file of macOS attributes"},
	{`{\rtf`, "rich text (RTF)"},
	{"<!doctype html", "a web page"},
	{"<html", "a web page"},
	{"version https://git-lfs.", "a Git LFS pointer"},
}

// DecodeText returns data as UTF-8, with Unix line ends and no byte order mark. It refuses, by name, what is not plain text.
func DecodeText(data []byte) ([]byte, error) {
	start := bytes.TrimSpace(data)
	for _, impostor := range impostors {
		if n := len(impostor.start); len(start) >= n && bytes.EqualFold(start[:n], []byte(impostor.start)) {
			return nil, fmt.Errorf("this is %s, not plain text", impostor.name)
		}
	}
	return decodeText(data)
}

func decodeText(data []byte) ([]byte, error) {
	if len(data) > maxTextBytes {
		return nil, fmt.Errorf("the text has %d bytes, over the limit of %d", len(data), maxTextBytes)
	}
	data, err := ToUTF8(data)
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if bytes.ContainsRune(data, '\r') {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data, err
}

// ToUTF8 converts UTF-16 and UTF-32, and returns anything else byte for byte.
func ToUTF8(data []byte) ([]byte, error) {
	wide, unitBytes := wideEncoding(data)
	if wide == nil {
		return data, nil
	}
	decoded, err := wide.NewDecoder().Bytes(data)
	if err != nil || len(data)%unitBytes != 0 {
		return nil, fmt.Errorf("the text starts as UTF-%d, but is cut short or goes on in another encoding", 8*unitBytes)
	}
	return decoded, nil
}

// wideEncoding follows the YAML specification: without a byte order mark, the first character is ASCII.
func wideEncoding(data []byte) (_ encoding.Encoding, unitBytes int) {
	littleEndian := len(data) >= 2 && (data[0] == 0xff && data[1] == 0xfe || data[0] != 0 && data[1] == 0)
	switch {
	case len(data) >= 4 && data[0] == 0 && data[1] == 0 && data[3] != 0:
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM), 4
	case len(data) >= 4 && littleEndian && data[2] == 0 && data[3] == 0:
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), 4
	case littleEndian:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), 2
	case len(data) >= 2 && (data[0] == 0xfe && data[1] == 0xff || data[0] == 0 && data[1] != 0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM), 2
	}
	return nil, 1
}
