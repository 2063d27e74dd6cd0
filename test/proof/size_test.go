//go:build !race

package proof

const defaultStride, defaultEvenings, largestNight = 1, 100, 30_000
