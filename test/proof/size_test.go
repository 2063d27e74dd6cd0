package proof

import (
	"cmp"
	"flag"
)

// Without -full the proofs play a sample, which keeps `make test` short and suits the race detector.
var (
	full         = flag.Bool("full", false, "play the full set of proofs, not a sample")
	strideFlag   = flag.Int("stride", 0, "stop the work at every nth step only")
	eveningsFlag = flag.Int("evenings", 0, "how many bad evenings to play")
)

func bySize(sample, whole int) int {
	if *full {
		return whole
	}
	return sample
}

func stride() int { return cmp.Or(*strideFlag, bySize(17, 1)) }

// wideStride is for the harms that are milder than a kill. It is odd, since steps come in pairs of before and after.
func wideStride() int { return cmp.Or(*strideFlag, bySize(61, 7)) }

func evenings() int { return cmp.Or(*eveningsFlag, bySize(7, 70)) }
