// Package compatibility holds today's code to what earlier releases stored and offered. See docs/upgrades.md.
package compatibility

//go:generate make -C ../.. sandbox
//go:generate env CGO_ENABLED=0 go test -count=1 -run Golden . ../../controllers/hub/local ../../pkg/selfupdate -extend
