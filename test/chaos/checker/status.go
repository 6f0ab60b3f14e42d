package checker

// Claim is the hub's word that a feature is provisioned on a cluster.
type Claim struct {
	Cluster string
	Feature Feature
	// Spec and Source are the edits in the revision that the status names.
	Spec, Source int
	// Since is when the status's object was created. What had been deleted by then does not count as applied.
	Since int64
}

// Claim notes that a status says Provisioned. It may be out of date, but must once have been true.
func (c *Checker) Claim(claim Claim) {
	if c.claims[claim] {
		return
	}
	c.claims[claim] = true
	c.Counts.Claims++

	spec := c.edits[claim.Spec]
	if spec.Profile == nil {
		c.violate(StatusTrue, nil, "%s is Provisioned on %s at a revision that nobody asked for", claim.Feature, claim.Cluster)
		return
	}
	o := orderOf(claim.Feature, spec, c.edits[claim.Source])
	lie := func(place Place, what string) {
		c.violate(StatusTrue, c.historyOf(place), "%s/%s is Provisioned on %s from %s, but %s %s", o.profile, o.feature, claim.Cluster, o.stamp, place.Name, what)
	}
	if o.broken && (o.feature != Helm || len(o.items) > 0) {
		lie(Place{claim.Cluster, "that"}, "cannot be rendered")
		return
	}

	var objects []Place
	for _, item := range o.items {
		place := Place{claim.Cluster, item}
		if o.feature != Helm {
			objects = append(objects, place)
			continue
		}
		r := c.releases[place]
		if r == nil || r.deployed[o.stamp] == nil {
			lie(place, "has never been deployed so")
			return
		}
		for _, part := range r.deployed[o.stamp] {
			objects = append(objects, Place{claim.Cluster, part.Name})
		}
	}
	for _, place := range objects {
		if l := c.objects[place]; l == nil || l.until[o.stamp] <= claim.Since {
			lie(place, "has not been applied so")
			return
		}
	}
}

// Status is where a summary stands, or a profile if there is no cluster.
type Status struct {
	// Ready is set if its current generation is.
	Ready   bool
	Message string
}

// Report notes a status. The place's name is that of the profile.
func (c *Checker) Report(place Place, status Status) { c.statuses[place] = status }

// Forget notes that a summary or a profile is gone.
func (c *Checker) Forget(place Place) { delete(c.statuses, place) }
