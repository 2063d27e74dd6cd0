package plain

import (
	"fmt"

	"go.uber.org/zap"
)

// Recover returns work's error, or its panic, whose stack it logs.
func Recover(log *zap.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("panic", zap.String("cause", fmt.Sprint(cause)), zap.Stack("stack"))
			err = fmt.Errorf("a fault in despatch itself: %v", cause)
		}
	}()
	return work()
}
