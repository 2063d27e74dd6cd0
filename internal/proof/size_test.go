//go:build !race

package proof

const defaultStride, defaultEvenings = 1, 100
