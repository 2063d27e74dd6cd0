package doctor_test

import (
	"testing"
	"testing/synctest"
)

func TestATopicThatReachesNobodyIsAWarning(t *testing.T) {
	for name, want := range map[string]string{"alerts-unconfirmed": "nobody has confirmed", "alerts-unsubscribed": "has no subscriber"} {
		synctest.Test(t, func(t *testing.T) {
			s := newShop(t)
			s.settings["alerts"] = "{sns_topic_arn: 'arn:aws:sns:eu-west-2:000000000000:" + name + "', heartbeat_url: 'http://127.0.0.1/beat'}"
			s.expect(s.examine(), "warning alerts: "+want)
		})
	}
}
