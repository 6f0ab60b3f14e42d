package source

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"oras.land/oras-go/v2/registry/remote/credentials"
)

type dockerAuth struct {
	Username string `json:"username"`
	Password string `json:"password"`
	// Auth is "username:password" in base64.
	Auth string `json:"auth"`
}

// DockerLogin finds the login for a repository in the content of a Docker config.json.
// Host and port must match. An entry with a path serves only that path, and beats one without.
func DockerLogin(config []byte, repositoryURL string) (username, password string, err error) {
	location, err := parseRepositoryURL(repositoryURL)
	if err != nil {
		return "", "", err
	}
	var file struct {
		Auths map[string]dockerAuth `json:"auths"`
	}
	if json.Unmarshal(config, &file) != nil {
		return "", "", errors.New("the Docker config is not valid JSON of the expected shape")
	}
	var best dockerAuth
	longest := -1
	for _, server := range slices.Sorted(maps.Keys(file.Auths)) {
		if prefix, ok := serves(server, location); ok && len(prefix) > longest {
			best, longest = file.Auths[server], len(prefix)
		}
	}
	if longest < 0 {
		return "", "", fmt.Errorf("the Docker config has no entry for %s", display(location))
	}
	if best.Auth != "" {
		decoded, err := base64.StdEncoding.DecodeString(best.Auth)
		var ok bool
		if best.Username, best.Password, ok = strings.Cut(string(decoded), ":"); err != nil || !ok {
			return "", "", fmt.Errorf("the Docker config's auth for %s is not username:password in base64", display(location))
		}
	}
	if best.Username == "" && best.Password == "" {
		return "", "", fmt.Errorf("the Docker config's entry for %s has no username or password", display(location))
	}
	return best.Username, best.Password, nil
}

// serves reports whether a key of the config applies to location, and by which path.
func serves(server string, location *url.URL) (prefix string, ok bool) {
	host, prefix := splitServer(server)
	wanted, _ := splitServer(location.Host)
	return prefix, host == wanted && strings.HasPrefix(location.Path+"/", prefix+"/")
}

// splitServer reads a key in any of the forms that Docker has written, and gives Docker Hub's several names one spelling.
func splitServer(server string) (host, prefix string) {
	if _, rest, hasScheme := strings.Cut(server, "://"); hasScheme {
		server = rest
	}
	host, prefix, _ = strings.Cut(strings.TrimRight(server, "/"), "/")
	if canonical := credentials.ServerAddressFromRegistry(host); canonical != host {
		host, _ = splitServer(canonical)
	}
	if prefix == "" || prefix == "v1" || prefix == "v2" {
		return strings.ToLower(host), ""
	}
	return strings.ToLower(host), "/" + prefix
}
