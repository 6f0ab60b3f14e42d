package chaos

import (
	"net/http"
	"strings"
	"time"

	"capstan.dev/capstan/test/chaos/checker"
)

// regressions are the least that it takes to bring back each fault that has been found.
var regressions = map[string]func(*run, *author){
	"new labels are not judged by an old selector": func(r *run, a *author) {
		r.settleBaseOnAlpha(a)
		defer r.blindHub("clusterprofiles")()
		a.editProfile("widen", "base", func(p *checker.Profile) { p.Values = zones })
		a.now += checker.Skew + pollInterval
		a.setLabel("follow the selector", "alpha", "zone", zones[1])
		r.linger(a, 3*time.Second)
	},

	"a removal that could not be recorded is made good after a crash": func(r *run, a *author) {
		r.settleBaseOnAlpha(a)
		defer r.links[route{"alpha", "alpha"}].meddle(unavailable(func(request *http.Request) bool {
			return isWork(request) && strings.Contains(request.URL.Path, "/capstan-system/secrets")
		}))()
		a.setLabel("leave", "alpha", "zone", zones[1])
		r.settle(a)

		r.programs["alpha"].crash(2 * time.Second)
		a.setLabel("return", "alpha", "zone", zones[0])
		r.linger(a, 0)
	},
}

// settleBaseOnAlpha has base select the first zone and extra every zone, with alpha in the first.
func (r *run) settleBaseOnAlpha(a *author) {
	a.editProfile("widen", "extra", func(p *checker.Profile) { p.Values = zones })
	a.editProfile("narrow", "base", func(p *checker.Profile) { p.Values = zones[:1] })
	a.setLabel("join", "alpha", "zone", zones[0])
	r.settle(a)
}

// settle makes the author's edits, and waits for the fleet to converge.
func (r *run) settle(a *author) {
	r.linger(a, 0)
	r.converge(0)
}

// linger makes the author's edits, and then leaves the fleet the time to do the wrong thing.
func (r *run) linger(a *author, duration time.Duration) {
	r.perform(time.Now(), a.flush())
	pause(r.ctx, duration)
}

// blindHub keeps the hub from listing and watching one resource. It can still write it.
func (r *run) blindHub(resource string) (restore func()) {
	l := r.links[route{hubName, hubName}]
	reads := func(request *http.Request) bool {
		return request.Method == http.MethodGet && strings.HasSuffix(request.URL.Path, "/"+resource)
	}
	defer l.endWatches(reads)
	return l.meddle(unavailable(reads))
}

func unavailable(which func(*http.Request) bool) meddler {
	return func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if which(request) {
			http.Error(w, "service unavailable", http.StatusServiceUnavailable)
		} else {
			next.ServeHTTP(w, request)
		}
	}
}
