// Package guard turns a panic into an error, so that one bad message or call does not end the process, and with it the evening.
package guard

import (
	"fmt"

	"go.uber.org/zap"
)

// Do returns work's error, or its panic, whose stack it logs.
func Do(log *zap.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("panic", zap.String("cause", fmt.Sprint(cause)), zap.Stack("stack"))
			err = fmt.Errorf("a fault in despatch itself: %v", cause)
		}
	}()
	return work()
}
