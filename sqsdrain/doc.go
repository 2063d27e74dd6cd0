// Package sqsdrain is for batch jobs that take everything from an SQS queue, do one
// slow thing with it, and may delete the messages only once that has succeeded.
//
// [Open] a [Hold], [Hold.Drain] the queue into it, do the work, [Hold.Delete] or
// [Hold.DeadLetter] what is settled, and [Hold.Close] it to release the rest.
// [Hold.Forward] copies messages to another queue.
// The hold keeps its messages hidden from other readers for as long as that takes.
// If the process dies, they return to the queue within [Options.Visibility].
//
// An empty reply is not an empty queue. A drain ends on consecutive empty long polls,
// and is then checked against the queue's counters.
package sqsdrain
