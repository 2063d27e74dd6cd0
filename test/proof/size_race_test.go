//go:build race

package proof

// The race detector makes SQLite some twenty times slower, so it gets a sample.
const defaultStride, defaultEvenings, largestNight = 11, 10, 300
