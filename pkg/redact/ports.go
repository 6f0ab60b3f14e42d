package redact

import "regexp"

// localAddress matches the start of "read tcp 10.0.0.1:41234->10.0.0.2:443".
var localAddress = regexp.MustCompile(`\b((?:tcp|udp)[46]?) \S+->`)

// LocalPorts takes the local address out of a network error, so that it reads
// the same on each try and is logged and stored once. The error may be nil.
func LocalPorts(err error) error {
	if err == nil {
		return nil
	}
	return &masked{text: localAddress.ReplaceAllString(err.Error(), "$1 "), cause: err}
}
