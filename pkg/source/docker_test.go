package source

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestDockerLogin(t *testing.T) {
	const config = `{"auths": {
		"example.com":                 {"username": "host", "password": "hunter2"},
		"example.com/team":            {"username": "team", "password": "hunter2"},
		"https://example.com:5000/v1/": {"auth": "cG9ydDpodW50ZXIy"},
		"broken.example.com":          {"auth": "hunter2"},
		"helper.example.com":          {}
	}}`
	for repositoryURL, want := range map[string]string{
		"oci://example.com/charts": "host", "https://EXAMPLE.com/": "host", "oci://example.com/teammate": "host",
		"oci://example.com/team/charts": "team", "oci://example.com:5000": "port",
	} {
		username, password, err := DockerLogin([]byte(config), repositoryURL)
		NewWithT(t).Expect(username+":"+password, err).To(Equal(want+":hunter2"), repositoryURL)
	}
	for _, tc := range []struct{ config, repositoryURL, want string }{
		{config, "oci://sub.example.com", "no entry for oci://sub.example.com"},
		{config, "oci://example.com:5001", "no entry"},
		{config, "oci://broken.example.com", "not username:password in base64"},
		{config, "oci://helper.example.com", "no username or password"},
		{"hunter2", "oci://example.com", "not valid JSON"},
	} {
		g := NewWithT(t)
		_, _, err := DockerLogin([]byte(tc.config), tc.repositoryURL)
		g.Expect(err).To(MatchError(ContainSubstring(tc.want)))
		g.Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
	}
}
