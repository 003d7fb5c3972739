package main

import (
	"encoding/json"
	"fmt"
	"net/http"
)

const maxSize = 100

// request holds what is used of an AdmissionRequest or a ConversionRequest.
type request struct {
	UID               string   `json:"uid"`
	Object            object   `json:"object"`
	Objects           []object `json:"objects"`
	DesiredAPIVersion string   `json:"desiredAPIVersion"`
}

func webhook() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("POST /validate", review(validate))
	mux.Handle("POST /mutate", review(mutate))
	mux.Handle("POST /convert", review(convert))
	return mux
}

// review wraps a decision in the envelope that both kinds of review share.
func review(decide func(request) object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in struct {
			APIVersion string  `json:"apiVersion"`
			Kind       string  `json:"kind"`
			Request    request `json:"request"`
		}
		decoder := json.NewDecoder(r.Body)
		decoder.UseNumber() // conversion must not round 64-bit integers
		if err := decoder.Decode(&in); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		response := decide(in.Request)
		response["uid"] = in.Request.UID
		reply(w, http.StatusOK, object{"apiVersion": in.APIVersion, "kind": in.Kind, "response": response})
	}
}

func validate(r request) object {
	spec, _ := r.Object["spec"].(object)
	number, _ := spec["size"].(json.Number)
	if size, err := number.Float64(); err == nil && (size < 0 || size > maxSize) {
		message := fmt.Sprintf("spec.size must be between 0 and %d, not %s", maxSize, number)
		return object{"allowed": false, "status": object{"code": http.StatusForbidden, "message": message}}
	}
	return object{"allowed": true}
}

func mutate(r request) object {
	metadata, found := r.Object["metadata"].(object)
	if !found { // a deletion
		return object{"allowed": true}
	}
	patch := `[{"op":"add","path":"/metadata/annotations/mutated","value":"true"}]`
	if metadata["annotations"] == nil {
		patch = `[{"op":"add","path":"/metadata/annotations","value":{"mutated":"true"}}]`
	}
	return object{"allowed": true, "patchType": "JSONPatch", "patch": []byte(patch)}
}

func convert(r request) object {
	for _, item := range r.Objects {
		item["apiVersion"] = r.DesiredAPIVersion
	}
	return object{"result": object{"status": "Success"}, "convertedObjects": r.Objects}
}
