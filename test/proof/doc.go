// Package proof is the evidence for despatch's promises: crashes at every step, seeded bad evenings,
// planted faults that the checker must catch, and a month replayed beside the loop that despatch replaces.
// It has only tests, which play a sample unless they are given -full.
// docs/evidence.md says how to run them and what they cannot show.
package proof
