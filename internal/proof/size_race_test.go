//go:build race

package proof

// The race detector makes SQLite some twenty times slower, so it gets a sample.
const defaultStride, defaultEvenings = 11, 10
