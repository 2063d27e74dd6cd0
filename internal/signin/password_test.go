package signin

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const sharedPassword = "for everyone"

type door struct {
	passwordChecker
	users Users
}

func atTheDoor(t *testing.T, test func(*testing.T, *door)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &door{users: Users{All: []User{quickUser("sam", "sam's own"), quickUser("kim", "kim's own")}}})
	})
}

func (d *door) try(a Attempt) string {
	id, err := d.check(a, sharedPassword, d.users)
	if _, throttled := errors.AsType[*ThrottledError](err); throttled {
		return "throttled"
	} else if err != nil {
		return "wrong"
	}
	return "in as " + id.Name
}

func (d *door) expect(t *testing.T, a Attempt, want string) {
	t.Helper()
	if got := d.try(a); got != want {
		t.Errorf("%+v: %s, want %s", a, got, want)
	}
}

func TestAPasswordIsOnlyItsOwnUsers(t *testing.T) {
	atTheDoor(t, func(t *testing.T, d *door) {
		d.expect(t, Attempt{Name: " Sam ", Password: "sam's own"}, "in as sam")
		d.expect(t, Attempt{Name: "sam", Password: sharedPassword}, "in as ")
		d.expect(t, Attempt{Name: "kim", Password: "sam's own"}, "wrong")
		d.expect(t, Attempt{Password: "sam's own"}, "wrong")
		// An unknown name is checked against one of these users' hashes.
		d.expect(t, Attempt{Name: "nobody", Password: "sam's own"}, "wrong")
		d.expect(t, Attempt{Name: "nobody", Password: "kim's own"}, "wrong")
		d.users.All[0] = quickUser("sam", "a new one")
		d.expect(t, Attempt{Name: "sam", Password: "sam's own"}, "wrong")
	})
}

func TestGuessesSentTogetherAreCountedAndThenNotChecked(t *testing.T) {
	atTheDoor(t, func(t *testing.T, d *door) {
		d.expect(t, Attempt{Name: "sam", Password: "sam's own", Address: "office"}, "in as sam")
		var checked atomic.Int64
		var guessing sync.WaitGroup
		for range 50 {
			guessing.Go(func() {
				if d.try(Attempt{Name: "sam", Password: "guess", Address: "stranger"}) == "wrong" {
					checked.Add(1)
				}
			})
		}
		if guessing.Wait(); checked.Load() != 10 {
			t.Errorf("%d guesses were checked", checked.Load())
		}
		// Neither of these needs bcrypt, and each would still tell a guesser that they are right.
		d.expect(t, Attempt{Name: "sam", Password: "sam's own", Address: "stranger"}, "throttled")
		d.expect(t, Attempt{Name: "another name", Password: sharedPassword, Address: "stranger"}, "throttled")
		d.expect(t, Attempt{Name: "kim", Password: "kim's own", Address: "stranger"}, "in as kim")
		d.expect(t, Attempt{Name: "sam", Password: "sam's own", Address: "new phone"}, "in as sam")
		time.Sleep(15 * time.Second)
		d.expect(t, Attempt{Name: "sam", Password: "sam's own", Address: "stranger"}, "in as sam")
	})
}

func TestManyStrangersShutOutNobodyWhoHasSignedInBefore(t *testing.T) {
	atTheDoor(t, func(t *testing.T, d *door) {
		office := Attempt{Name: "sam", Password: "sam's own", Address: "office"}
		scraper := Attempt{Password: sharedPassword, Address: "prometheus"}
		d.expect(t, office, "in as sam")
		d.expect(t, scraper, "in as ")
		for i := range 6000 {
			time.Sleep(50 * time.Millisecond)
			d.try(Attempt{Name: fmt.Sprint("name", i), Password: "guess", Address: fmt.Sprint(i)})
			d.try(Attempt{Name: "sam", Password: "guess", Address: fmt.Sprint(i)})
		}
		if len(d.throttle) > 200 {
			t.Errorf("%d counters are kept", len(d.throttle))
		}
		d.expect(t, office, "in as sam")
		d.expect(t, scraper, "in as ")
		phone := Attempt{Name: "sam", Password: "sam's own", Address: "train", Device: "made.up"}
		d.expect(t, phone, "throttled")
		phone.Device = "phone." + digest(d.users.All[0].hash, "phone")
		d.expect(t, phone, "in as sam")
		time.Sleep(5 * time.Second)
		d.expect(t, Attempt{Name: "sam", Password: "sam's own", Address: "new phone"}, "in as sam")
	})
}
