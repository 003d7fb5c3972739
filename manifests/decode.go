package manifests

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/installer/internal/source"
)

// decode turns the content of one file into clean objects.
func (r *Reader) decode(file string, data []byte) ([]Object, error) {
	at := source.Position{File: file}
	if err := r.budget.SpendBytes(at, len(data)); err != nil {
		return nil, err
	}
	if webPage.Match(data) {
		return nil, at.Errorf("is a web page, not a manifest; use the address of the raw file")
	}
	roots, syntaxErr := r.budget.Documents(file, data)
	parseAgain := sync.OnceValue(func() []*yaml.Node {
		roots, _ := source.Documents(file, data) // Its problems are reported by the first parse.
		return roots
	})
	documents := make([]document, len(roots))
	for i, root := range roots {
		documents[i] = document{file: file, node: root, origin: origin{documents: parseAgain, index: i}, budget: &r.budget}
	}
	objects, err := source.Gather(documents, document.decode)
	return objects, source.Join(syntaxErr, err)
}

// document is a YAML document, or an item of a list in one.
type document struct {
	file   string
	node   *yaml.Node
	origin origin
	budget *source.Budget
}

func (d document) decode() ([]Object, error) {
	value, err := source.Value(d.file, d.node)
	if err != nil {
		return nil, err
	}
	return d.objects(value)
}

func (d document) objects(value any) ([]Object, error) {
	at := source.Position{File: d.file, Line: d.node.Line}
	fields, ok := value.(map[string]any)
	if !ok {
		return nil, at.Errorf("expected a Kubernetes object, found %s%s", describe(value), listHint(value))
	}
	object := Object{Unstructured: &unstructured.Unstructured{Object: fields}, Source: at, origin: new(d.origin)}
	if isList(object) {
		return d.items(object)
	}
	if err := d.budget.SpendObjects(at, 1); err != nil {
		return nil, err
	}
	if err := checkIdentity(object); err != nil {
		return nil, err
	}
	if err := checkContent(object); err != nil {
		return nil, err
	}
	clean(object)
	return []Object{object}, nil
}

func listHint(value any) string {
	if _, ok := value.([]any); ok {
		return "; separate objects with ---, or make them the items of a List"
	}
	return ""
}

// isList tells a RoleList from a custom kind such as AllowList: a list has no name.
func isList(object Object) bool {
	_, hasItems := object.Object["items"]
	kind := object.GetKind()
	return kind == "List" || strings.HasSuffix(kind, "List") && hasItems && object.GetName() == ""
}

func (d document) items(list Object) ([]Object, error) {
	value, written := list.Object["items"]
	items, ok := value.([]any)
	if !written || !ok && value != nil {
		return nil, list.Position("items").Errorf("a %s needs items, as a list", list.GetKind())
	}
	itemNodes, _ := source.Child(d.node, "items")
	var objects []Object
	var problems []error
	for i, item := range items {
		inner := d
		inner.node, _ = source.Child(itemNodes, strconv.Itoa(i))
		inner.origin.path = slices.Concat(d.origin.path, []string{"items", strconv.Itoa(i)})
		inheritType(item, list)
		found, err := inner.objects(item)
		objects, problems = append(objects, found...), append(problems, err)
	}
	return objects, source.Join(problems...)
}

// inheritType fills in what the API server leaves out of the items of a typed list.
func inheritType(item any, list Object) {
	fields, ok := item.(map[string]any)
	kind := strings.TrimSuffix(list.GetKind(), "List")
	if !ok || kind == "" {
		return
	}
	if fields["kind"] == nil {
		fields["kind"] = kind
	}
	if fields["apiVersion"] == nil {
		fields["apiVersion"] = list.GetAPIVersion()
	}
}
