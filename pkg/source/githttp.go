package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const (
	uploadPack = "git-upload-pack"

	// Some servers speak the protocol only to a client whose name starts so.
	gitUserAgent = "git/" + userAgent
)

// httpRemote speaks Git's smart protocol over HTTP.
type httpRemote struct {
	repositoryClient
	limit int64

	// service is beside the list of references, wherever that was redirected to.
	service *url.URL
	bodies  []io.Closer
}

func (r *httpRemote) advertise(ctx context.Context) (io.Reader, error) {
	target := r.location.JoinPath("info", "refs")
	target.RawQuery = "service=" + uploadPack
	response, err := r.send(ctx, http.MethodGet, target, http.Header{"User-Agent": {gitUserAgent}}, nil, r.limit) //nolint:bodyclose // close does.
	if errors.Is(err, statusError(http.StatusNotFound)) {
		return nil, &Error{Kind: Hidden, Cause: problem("the server has no such repository, or hides it; check the URL and the credentials")}
	}
	if err != nil {
		return nil, r.explain(err)
	}
	r.bodies = append(r.bodies, response.Body)
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-"+uploadPack+"-advertisement") {
		return nil, problem("the server does not answer as a Git server does")
	}
	r.service = response.Request.URL.ResolveReference(&url.URL{Path: "../" + uploadPack})
	return response.Body, nil
}

func (r *httpRemote) upload(ctx context.Context, request []byte) (io.Reader, error) {
	response, err := r.send(ctx, http.MethodPost, r.service, http.Header{ //nolint:bodyclose // close does.
		"User-Agent":   {gitUserAgent},
		"Content-Type": {"application/x-" + uploadPack + "-request"},
		"Accept":       {"application/x-" + uploadPack + "-result"},
	}, bytes.NewReader(request), r.limit)
	if err != nil {
		return nil, err
	}
	r.bodies = append(r.bodies, response.Body)
	return response.Body, nil
}

func (*httpRemote) explain(err error) error { return failed("listing references", err) }

func (r *httpRemote) close() {
	for _, body := range r.bodies {
		_ = body.Close()
	}
}
