package main

import (
	"cmp"
	"net/http"
	"os"
	"time"
)

// apiServer serves $GROUP/$VERSION with one read-only resource, greetings, which
// holds the object "hello". It is cluster-scoped and cannot be watched or deleted,
// so the namespace and garbage collection controllers pass it by.
func apiServer() *http.ServeMux {
	group := cmp.Or(os.Getenv("GROUP"), "greetings.installer.test")
	version := cmp.Or(os.Getenv("VERSION"), "v1")
	groupVersion := group + "/" + version
	preferred := object{"groupVersion": groupVersion, "version": version}
	apiGroup := object{"apiVersion": "v1", "kind": "APIGroup", "name": group, "versions": []object{preferred}, "preferredVersion": preferred}
	hello := object{
		"apiVersion": groupVersion,
		"kind":       "Greeting",
		"metadata":   object{"name": "hello", "resourceVersion": "1", "creationTimestamp": time.Now().UTC().Format(time.RFC3339)},
		"message":    "Hello from an aggregated API server",
	}
	base := "/apis/" + groupVersion

	mux := http.NewServeMux()
	for path, body := range map[string]object{
		"/apis":          {"apiVersion": "v1", "kind": "APIGroupList", "groups": []object{apiGroup}},
		"/apis/" + group: apiGroup,
		base: {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": groupVersion, "resources": []object{
			{"name": "greetings", "singularName": "greeting", "kind": "Greeting", "namespaced": false, "verbs": []string{"get", "list"}},
		}},
		base + "/greetings":       {"apiVersion": groupVersion, "kind": "GreetingList", "metadata": object{"resourceVersion": "1"}, "items": []object{hello}},
		base + "/greetings/hello": hello,
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, body) })
	}
	mux.HandleFunc("/", refuse)
	return mux
}

func refuse(w http.ResponseWriter, r *http.Request) {
	code, reason := http.StatusNotFound, "NotFound"
	if r.Method != http.MethodGet {
		code, reason = http.StatusMethodNotAllowed, "MethodNotAllowed"
	}
	reply(w, code, object{
		"apiVersion": "v1", "kind": "Status", "status": "Failure",
		"code": code, "reason": reason, "message": r.Method + " " + r.URL.Path + ": " + http.StatusText(code),
	})
}
