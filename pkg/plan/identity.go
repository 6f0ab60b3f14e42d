package plan

// Identity is a ServiceAccount of the cluster that a feature is deployed to.
type Identity struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// IsZero reports whether there is none, so that the engine acts as itself.
func (i Identity) IsZero() bool { return i == Identity{} }

// User returns the name under which the API server knows the account.
func (i Identity) User() string { return "system:serviceaccount:" + i.Namespace + ":" + i.Name }
