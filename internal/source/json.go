package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var jsonStart = regexp.MustCompile(`^\s*(\[\s*)*(\{\s*["}/]|\[\s*")`)

// jsonParser builds YAML trees from JSON. The YAML parser cannot: it refuses surrogate escapes, long keys and
// values that follow each other with no marker.
type jsonParser struct {
	section
	decoder *json.Decoder
	offset  int // up to where the lines are counted
	number  int
}

func (s section) parseJSON() ([]*yaml.Node, error) {
	s.text = replace(s.text, "}"+byteOrderMark+"{", "}{") // cat of files that end with no newline
	p := jsonParser{section: s, decoder: json.NewDecoder(bytes.NewReader(s.text)), number: 1}
	p.decoder.UseNumber()
	var roots []*yaml.Node
	for len(bytes.TrimSpace(s.text[p.offset:])) > 0 && len(roots) <= MaxObjects {
		root, err := p.value(0)
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	if depth > MaxDepth {
		return nil, tooDeep(p.line(p.number))
	}
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	node := jsonNode(token)
	node.Line = p.number
	if node.Kind == yaml.ScalarNode {
		return node, nil
	}
	for p.decoder.More() {
		child, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = p.token()
	return node, err
}

// token returns the next token. Its errors are our own, since the library's quote the input.
func (p *jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	end := int(p.decoder.InputOffset())
	p.number += bytes.Count(p.text[p.offset:end], []byte("\n"))
	p.offset = end
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, p.line(p.number).Errorf("invalid JSON: it ends too early; was the file cut short?")
	case err != nil:
		return nil, p.line(p.number).Errorf("invalid JSON: look for a missing comma or quote, a bad escape or a comment")
	}
	return token, nil
}

func jsonNode(token json.Token) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	switch token := token.(type) {
	case json.Delim:
		if token == '{' {
			return &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
		}
		return &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Number:
		node.Value = token.String()
	case bool:
		node.Value = strconv.FormatBool(token)
	}
	node.Tag = node.ShortTag()
	return node
}
