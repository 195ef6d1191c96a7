package landscape

import (
	"bytes"
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"
)

// Decode reads the objects of a YAML stream.
func Decode(text []byte) ([]client.Object, error) {
	var objects []client.Object
	for decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		var fields map[string]any
		if err := decoder.Decode(&fields); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if fields != nil {
			objects = append(objects, &unstructured.Unstructured{Object: fields})
		}
	}
}

// Encode writes an object as a document of a YAML stream. One that no server has seen gets no status.
func Encode(object client.Object) ([]byte, error) {
	kind, err := apiutil.GVKForObject(object, Scheme)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	fields["apiVersion"], fields["kind"] = kind.ToAPIVersionAndKind()
	unstructured.RemoveNestedField(fields, "metadata", "managedFields")
	if object.GetUID() == "" {
		delete(fields, "status")
	}
	text, err := yaml.Marshal(fields)
	return append([]byte("---\n"), text...), err
}
