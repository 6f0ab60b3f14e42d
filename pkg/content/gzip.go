package content

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
)

// A gzip writer holds most of a megabyte of tables.
var compressors, quickCompressors = poolOf(gzip.DefaultCompression), poolOf(gzip.BestSpeed)

var decompressors = sync.Pool{New: func() any { return new(gzip.Reader) }}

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
	r := decompressors.Get().(*gzip.Reader)
	defer decompressors.Put(r)
	if err := r.Reset(bytes.NewReader(packed)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	data := bytes.NewBuffer(make([]byte, 0, min(sizeHint(packed), limit)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(r, int64(limit)+1)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if data.Len() > limit {
		return nil, fmt.Errorf("%w: it unpacks to more than %d bytes", ErrCorrupt, limit)
	}
	return data.Bytes(), nil
}

// sizeHint reads the size with which a gzip stream ends, and believes no more than is likely. The stream must have a header.
func sizeHint(packed []byte) int {
	const likelyRatio = 64
	return int(min(int64(binary.LittleEndian.Uint32(packed[len(packed)-4:])), likelyRatio*int64(len(packed))))
}
