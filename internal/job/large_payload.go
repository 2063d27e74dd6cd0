package job

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/despatchfeed/despatch/sqsdrain"
)

// largePayload is the size from which payloads are read one at a time, so that memory holds one of 64 MiB and not one for each worker.
const largePayload = 8 << 20

// A largePayloadTurn is one worker's S3 client. It waits for the other workers before a large payload is downloaded.
type largePayloadTurn struct {
	sqsdrain.ObjectGetter
	// taken is shared by the workers, and is full while one of them has the turn.
	taken chan struct{}
	mine  bool
}

func (t *largePayloadTurn) GetObject(ctx context.Context, in *s3.GetObjectInput, options ...func(*s3.Options)) (*s3.GetObjectOutput, error) {
	out, err := t.ObjectGetter.GetObject(ctx, in, options...)
	if err == nil && !t.mine && (out.ContentLength == nil || *out.ContentLength >= largePayload) {
		// The wait outlasts ctx. If the download has timed out by then, the next attempt still has the turn.
		t.taken <- struct{}{}
		t.mine = true
	}
	return out, err
}

// end gives up the turn, once the worker has finished with its message.
func (t *largePayloadTurn) end() {
	if t.mine {
		<-t.taken
		t.mine = false
	}
}
