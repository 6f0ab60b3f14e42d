package install

import (
	"cmp"

	"capstan.dev/capstan/manifests"
)

// placeholderImage stands where no image has been given. Its host can never resolve.
const placeholderImage = "registry.invalid/capstan:unset"

// HubManifest returns, as YAML, the objects that Hub applies. The settings hold only
// the image, so that applying it again keeps the URL and CA that were added to them.
func HubManifest(image string) ([]byte, error) {
	image = cmp.Or(image, placeholderImage)
	settings := Settings{}.configMap()
	settings.Data = map[string]string{imageKey: image}
	objects, err := assemble(manifests.Hub, image, settings)
	if err != nil {
		return nil, err
	}
	return toYAML(objects)
}
