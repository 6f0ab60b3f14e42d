package content

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"sync"
)

// A gzip writer holds most of a megabyte of tables.
var compressors, quickCompressors = poolOf(gzip.DefaultCompression), poolOf(gzip.BestSpeed)

func poolOf(level int) *sync.Pool {
	return &sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, level) // The level is valid.
		return w
	}}
}

// Compress returns data, gzipped.
func Compress(data []byte) []byte { return compress(compressors, data) }

// compressQuickly is for what is written again at every change.
func compressQuickly(data []byte) []byte { return compress(quickCompressors, data) }

func compress(pool *sync.Pool, data []byte) []byte {
	var packed bytes.Buffer
	w := pool.Get().(*gzip.Writer)
	defer pool.Put(w)
	w.Reset(&packed)
	// Writing to memory cannot fail.
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

// Decompress undoes Compress, and refuses to produce more than limit bytes.
func Decompress(packed []byte, limit int) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if len(data) > limit {
		return nil, fmt.Errorf("%w: it unpacks to more than %d bytes", ErrCorrupt, limit)
	}
	return data, nil
}
