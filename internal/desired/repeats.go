package desired

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"example.com/installer/internal/fields"
	"example.com/installer/internal/objects"
)

// foldRepeats deals with list entries that share a key. A plain kubectl apply lets them pass, and server-side apply
// does not. Those that change nothing are dropped, and the others refused.
func (b *builder) foldRepeats(object *Object) {
	path, isWorkload := objects.PodTemplatePath(object.ID.GroupKind())
	if !isWorkload {
		return
	}
	spec := slices.Concat(path, []string{"spec"})
	b.fold(object, append(slices.Clone(spec), "imagePullSecrets"), "name")
	for _, list := range []string{"initContainers", "containers"} {
		for i := range listAt(object, append(slices.Clone(spec), list)) {
			container := append(slices.Clone(spec), list, strconv.Itoa(i))
			b.fold(object, append(slices.Clone(container), "env"), "name")
			b.fold(object, append(slices.Clone(container), "ports"), "containerPort")
		}
	}
}

func (b *builder) fold(object *Object, path []string, key string) {
	list := listAt(object, path)
	identity := func(element any) string {
		entry, _ := element.(map[string]any)
		protocol, _ := entry["protocol"].(string)
		return fmt.Sprint(entry[key], "/", cmp.Or(protocol, "TCP"))
	}
	var kept []any
	for i, element := range list {
		next := slices.IndexFunc(list[i+1:], func(later any) bool { return identity(later) == identity(element) })
		if next < 0 {
			kept = append(kept, element)
			continue
		}
		next += i + 1
		name, _, _ := strings.Cut(identity(element), "/")
		at := object.Position(append(slices.Clone(path), strconv.Itoa(next))...)
		// The kubelet lets the last variable of a name win, but expands $(NAME) from those before.
		isEnv := path[len(path)-1] == "env"
		switch referred := strings.Contains(fmt.Sprint(list[i+1:next+1]), "$("+name+")"); {
		case !referred && reflect.DeepEqual(element, list[next]):
		case !referred && isEnv:
			b.Warnings = append(b.Warnings, fmt.Sprintf("%s: %s sets the variable %s again; only the last is applied", at, object.ID, name))
		default:
			b.report(at.Errorf("%s has %s: %s twice in one list, which server-side apply refuses: give it once", object.ID, key, name))
		}
	}
	if len(kept) < len(list) {
		fields.Set(object.Unstructured.Object, "/"+strings.Join(path, "/"), kept)
	}
}

func listAt(object *Object, path []string) []any {
	value, _ := fields.Get(object.Unstructured.Object, "/"+strings.Join(path, "/"))
	list, _ := value.([]any)
	return list
}
