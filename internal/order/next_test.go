package order

import "testing"

// Each row starts from [healthy], and changes only what its sentence is about.

func TestDueUrgentAndLate(t *testing.T) {
	specify(t, []row{
		{"an order is due at its own deadline", nil, SendFeed, isDue(now.Add(5 * hour))},
		{"an order with no known deadline is due at the next cut-off", given{neverRead}, SendFeed, isDue(cutOff)},
		{"a near cut-off does not hurry an order that is due later", given{cutOffIn(minute)}, SendFeed, notUrgent},
		{"a near cut-off makes an order with no known deadline urgent", given{neverRead, cutOffIn(minute)}, Read, isUrgent},
		{"a parcel due in just over ten minutes is not urgent", given{dueIn(10*minute + second)}, SendFeed, notUrgent},
		{"a parcel due within ten minutes is urgent, and goes directly", given{dueIn(10 * minute)}, SendDirect, isUrgent},
		{"a parcel is still urgent at the moment that it is due", given{dueIn(0)}, SendDirect, isUrgent},
		{"an urgent parcel's order is read first if the reading is old", given{urgent, stale}, Read, isUrgent},
		{"an order that is already late is not urgent, and goes in the feed", given{late}, SendFeed, notUrgent},
	})
}

func TestShortOfTimeByTheRateLimits(t *testing.T) {
	waited := recordedAgo(5 * minute)
	specify(t, []row{
		{"a feed is given five minutes, however tight the limits", given{shortOfTime, sent(InFeed, 5*minute-second)}, Wait, notUrgent},
		{"after five minutes in a feed a parcel that is short of time is urgent", given{shortOfTime, sent(InFeed, 5*minute)}, SendDirect, isUrgent},
		{"with time to spare it stays in its feed", given{sent(InFeed, hour)}, Wait, notUrgent},
		{"one that was just recorded still goes by feed", given{shortOfTime}, SendFeed, notUrgent},
		{"one that has been owed for five minutes is urgent", given{shortOfTime, waited}, SendDirect, isUrgent},
		{"untracked post is not made urgent by the limits of a route that it cannot take", given{shortOfTime, waited, untracked}, SendFeed, notUrgent},
		{"nor is a late order", given{shortOfTime, waited, late}, SendFeed, notUrgent},
		{"a parcel that direct confirmation cannot reach in time goes by feed", given{reconciliation, overLimit}, SendFeed, nil},
		{"so does one whose order cannot be read in time", given{reconciliation, overLimit, neverRead}, SendFeed, nil},
		{"but not behind the command's own open feed", given{reconciliation, overLimit, ownFeed(minute)}, SendDirect, nil},
	})
}

func TestARunAReconciliationAndARetry(t *testing.T) {
	specify(t, []row{
		{"a run sends by feed", nil, SendFeed, mustStay},
		{"a run reads for the deadline while its feed can wait", given{neverRead, mayPreRead}, Read, isOptional},
		{"the book's copy will do, once the run has asked what has changed", given{stale, mayPreRead, bookCurrent}, SendFeed, nil},
		{"an order that the book lacks is still read", given{neverRead, mayPreRead, bookCurrent}, Read, isOptional},
		{"the copy will not do for a first direct confirmation", given{reconciliation, stale, bookCurrent}, Read, nil},
		{"a run needs no reading to send by feed", given{neverRead}, SendFeed, nil},
		{"a run sends one feed at a time", given{ownFeed(3 * minute)}, Wait, nil},
		{"a reconciliation confirms directly", given{reconciliation}, SendDirect, nil},
		{"a reconciliation confirms a late order directly too", given{reconciliation, late}, SendDirect, notUrgent},
		{"a reconciliation reads first, in case the order is shipped", given{reconciliation, stale}, Read, nil},
		{"a retry confirms directly", given{retry}, SendDirect, nil},
		{"a retry reads first too", given{retry, stale}, Read, nil},
		{"items that must be matched to lines are not sent unread", given{neverRead, linesUnknown}, Read, nil},
		{"a spare box is not sent, even if it is urgent", given{spare, urgent}, Nothing, nil},
		{"a correction of a number that the order shows is a direct edit", given{edit}, SendDirect, nil},
		{"what direct confirmation cannot carry goes by feed", given{reconciliation, feedOnly}, SendFeed, nil},
		{"a closed parcel needs nothing", given{became(Closed, minute), urgent}, Nothing, nil},
	})
}

func TestARouteThatIsDownOrThrottled(t *testing.T) {
	retryLater := failing(minute)
	retryLater.RetryAt = now.Add(minute)
	specify(t, []row{
		{"an urgent parcel stays with direct confirmation for 15 seconds", given{urgent, direct(failing(14 * second))}, SendDirect, mustStay},
		{"and then goes by feed", given{urgent, direct(failing(15 * second))}, SendFeed, nil},
		{"however little time remains", given{dueIn(second), direct(failing(15 * second))}, SendFeed, nil},
		{"even behind the command's own slow feed", given{urgent, direct(failing(15 * second)), ownFeed(2 * minute)}, SendFeed, nil},
		{"any other parcel stays for two minutes", given{reconciliation, direct(failing(2*minute - second))}, SendDirect, mustStay},
		{"and then it too goes by feed", given{reconciliation, direct(failing(2 * minute))}, SendFeed, nil},
		{"an operator waits only 15 seconds", given{retry, direct(failing(15 * second))}, SendFeed, nil},
		{"nobody waits for a failure that will not mend", given{reconciliation, direct(forbidden)}, SendFeed, nil},

		{"an urgent parcel waits 15 seconds for a reading", given{urgent, stale, reads(failing(14 * second))}, Read, nil},
		{"and then goes directly by an older one", given{urgent, stale, reads(failing(15 * second))}, SendDirect, nil},
		{"or by feed if there is none", given{neverRead, cutOffIn(minute), reads(failing(15 * second))}, SendFeed, nil},
		{"any other parcel waits two minutes for a reading", given{reconciliation, stale, reads(failing(2*minute - second))}, Read, nil},
		{"and then goes by feed unread", given{reconciliation, stale, reads(failing(2 * minute))}, SendFeed, nil},

		{"a run stays with feeds for two minutes", given{feeds(failing(2*minute - second))}, SendFeed, nil},
		{"and then confirms directly", given{feeds(failing(2 * minute))}, SendDirect, nil},
		{"an outage of feeds does not hold up a retry", given{retry, feeds(failing(hour))}, SendDirect, nil},
		{"nor a reconciliation", given{reconciliation, feeds(failing(hour))}, SendDirect, nil},
		{"a run does not stay for feeds that are forbidden", given{feeds(forbidden)}, SendFeed, canLeave},
		{"an urgent parcel never leaves for feeds that are forbidden", given{urgent, direct(failing(minute)), feeds(forbidden)}, SendDirect, nil},

		{"with both down, feeds are tried if their turn comes first", given{urgent, direct(retryLater), feeds(failing(minute))}, SendFeed, mustStay},
		{"and direct confirmation if its turn does", given{urgent, direct(failing(minute)), feeds(retryLater)}, SendDirect, mustStay},
		{"after two feeds with no result a parcel goes directly", given{tried(Tries{Feed: 2})}, SendDirect, nil},
		{"after two direct confirmations it goes by feed", given{urgent, tried(Tries{Direct: 2})}, SendFeed, nil},
		{"after two of each it is left to the next run", given{urgent, tried(Tries{Direct: 2, Feed: 2})}, Wait, canLeave},
	})
}

func TestAMarketplaceWithNoFeeds(t *testing.T) {
	specify(t, []row{
		{"a run confirms directly", given{noFeeds}, SendDirect, nil},
		{"it reads the order first", given{noFeeds, neverRead}, Read, nil},
		{"it stays with direct confirmation through an outage", given{noFeeds, direct(failing(hour))}, SendDirect, mustStay},
		{"it stays with reads through an outage", given{noFeeds, neverRead, reads(failing(hour))}, Read, mustStay},
		{"it does not stay for a failure that will not mend", given{noFeeds, direct(forbidden)}, SendDirect, canLeave},
		{"what only a feed can carry needs a person", given{noFeeds, untracked}, AskPerson, nil},
		{"after two tries a parcel is left to the next run", given{noFeeds, tried(Tries{Direct: 2})}, Wait, canLeave},
	})
}

func TestAPendingOrder(t *testing.T) {
	specify(t, []row{
		{"it waits until it would be urgent", given{pending}, Wait, until(5*hour - 10*minute)},
		{"it does not keep a run going", given{pending}, Wait, canLeave},
		{"a reconciliation does not send it", given{pending, reconciliation}, Wait, canLeave},
		{"once it is urgent it is read each minute", given{pending, urgent, readAgo(minute)}, Read, nil},
		{"and no more often", given{pending, urgent, readAgo(20 * second)}, Wait, until(40 * second)},
		{"the next run reads it again", given{pending, stale, mayPreRead}, Read, nil},
	})
}

func TestUntrackedPost(t *testing.T) {
	specify(t, []row{
		{"it goes in a run's feed", given{untracked}, SendFeed, nil},
		{"it goes by feed in a reconciliation", given{untracked, reconciliation}, SendFeed, nil},
		{"it goes by feed when it is urgent", given{untracked, urgent}, SendFeed, isUrgent},
		{"it stays with feeds when they are down", given{untracked, feeds(failing(hour))}, SendFeed, nil},
		{"it cannot be rescued from its feed", given{untracked, inFeed, urgent, reconciliation}, Wait, nil},
		{"after two feeds it is left to the next run", given{untracked, tried(Tries{Feed: 2})}, Wait, canLeave},
	})
}

func TestAnOrderThatOnlyAnExportNames(t *testing.T) {
	unreadable, lastMoment := reads(failing(hour)), cutOffIn(30*minute)
	specify(t, []row{
		{"it is read first, since someone else may have confirmed it", given{exportRow}, Read, nil},
		{"it is not sent unread while there is time", given{exportRow, unreadable, cutOffIn(30*minute + second)}, Read, nil},
		{"it goes by feed unread half an hour before it is due", given{exportRow, unreadable, lastMoment}, SendFeed, nil},
		{"or at once if the limits will never let it be read", given{exportRow, overLimit}, SendFeed, nil},
		{"but not if a finished search lacked it", given{exportRow, unreadable, lastMoment, searched}, Read, nil},
		{"nor if it is of an earlier day", given{exportRow, unreadable, lastMoment, oldRow}, Read, nil},
		{"the limits do not make it urgent", given{exportRow, shortOfTime, recordedAgo(hour)}, Read, notUrgent},
	})
}

func TestRescueFromAnOpenFeed(t *testing.T) {
	specify(t, []row{
		{"a run waits for the feed until the parcel would be urgent", given{inFeed}, Wait, until(5*hour - 10*minute)},
		{"a run stays for a feed that is within its wait", given{inFeed}, Wait, mustStay},
		{"and leaves one that is overdue", given{inFeed, overdue}, Wait, canLeave},
		{"an order in a slow feed is read for its deadline", given{sent(InFeed, 5*minute), neverRead}, Read, isOptional},
		{"one in a new feed is not", given{sent(InFeed, minute), neverRead}, Wait, nil},
		{"an urgent parcel goes directly, even from an open feed", given{inFeed, urgent}, SendDirect, nil},
		{"its order is read again first, in case a person has confirmed it", given{inFeed, small, urgent, stale}, Read, nil},
		{"but not if the feed has too many orders to read", given{inFeed, urgent, stale}, SendDirect, nil},
		{"a reconciliation reads one that is due and not urgent", given{reconciliation, inFeed, stale}, Read, nil},
		{"unless the order is not among those shipped since the feed went", given{reconciliation, inFeed, stale, shippedListed(hour)}, SendDirect, nil},
		{"a shorter list says nothing of it", given{reconciliation, inFeed, stale, shippedListed(minute)}, Read, nil},
		{"nor does any list show that an unanswered call failed", given{reconciliation, unanswered(minute), stale, shippedListed(hour)}, Read, nil},
		{"it needs no new reading if time is short", given{inFeed, urgent, shortOfTime, stale}, SendDirect, nil},
		{"it is read if its lines were never seen", given{inFeed, neverRead, cutOffIn(minute)}, Read, isUrgent},
		{"it is read if its feed may have ended", given{sent(NoResult, 20*minute), urgent, stale}, Read, nil},
		{"it does not go in a second feed when direct confirmation is down", given{inFeed, urgent, direct(failing(hour))}, SendDirect, nil},
		{"it is not sent twice at once", given{sent(InCall, second), urgent}, Wait, nil},
		{"a run leaves a late order in its feed", given{inFeed, late}, Wait, notUrgent},
		{"a dismissed order is not rescued", given{inFeed, urgent, dismissed}, Wait, nil},

		{"a reconciliation rescues what is due by the cut-off", given{inFeed, reconciliation}, SendDirect, nil},
		{"it reads the order first", given{inFeed, reconciliation, stale}, Read, nil},
		{"it asks about the feed before that", given{sent(NotChecked, hour), reconciliation}, Wait, nil},
		{"it leaves what is due after the cut-off", given{inFeed, reconciliation, dueIn(30 * hour)}, Wait, nil},
		{"a retry rescues what is due within the hour", given{inFeed, retry, dueIn(hour)}, SendDirect, nil},
		{"it leaves what is due later", given{inFeed, retry}, Wait, nil},
		{"unless the feed is overdue", given{inFeed, retry, overdue}, SendDirect, nil},
	})
}

func TestAnUnknownOutcome(t *testing.T) {
	ownCall := tried(Tries{Unanswered: true})
	specify(t, []row{
		{"the order is given time to show it", given{unanswered(minute), stale}, Wait, until(settle - minute)},
		{"and is then read", given{unanswered(settle), stale}, Read, nil},
		{"a few orders are read sooner", given{unanswered(poll), stale, small}, Read, nil},
		{"at gaps that double", given{unanswered(3 * minute), readAgo(minute), small}, Wait, until(minute)},
		{"a reading that lacks it too early proves nothing", given{unanswered(minute)}, Wait, until(settle - minute)},
		{"a late enough reading that lacks it waits only to be owed again", given{unanswered(settle + minute)}, Wait, mustStay},
		{"an urgent parcel is read before it goes again", given{unanswered(poll), ownCall, urgent, stale}, Read, nil},
		{"and then goes again without waiting for the order to settle", given{unanswered(minute), ownCall, urgent}, SendDirect, nil},
		{"by feed if the order cannot be read", given{unanswered(minute), ownCall, urgent, stale, reads(failing(15 * second))}, SendFeed, nil},
		{"or if direct confirmation is down", given{unanswered(minute), ownCall, urgent, direct(failing(15 * second))}, SendFeed, nil},
		{"with no feeds it is not repeated unread", given{unanswered(minute), ownCall, urgent, stale, reads(failing(hour)), noFeeds}, Read, nil},
		{"a reconciliation repeats what is due tonight once a reading lacks it", given{unanswered(minute), reconciliation}, SendDirect, nil},
	})
}

func TestARefusal(t *testing.T) {
	specify(t, []row{
		{"after a feed's error the order is read", given{rejected, readAgo(2 * minute)}, Read, nil},
		{"and the parcel then goes directly", given{rejected}, SendDirect, nil},
		{"or needs a person, if only a feed can carry it", given{rejected, untracked}, AskPerson, nil},
		{"a refused parcel needs a person", given{became(Refused, hour)}, AskPerson, nil},
		{"even if it is urgent", given{became(Refused, hour), urgent}, AskPerson, nil},
		{"a reconciliation reads its order again", given{became(Refused, hour), reconciliation, stale}, Read, nil},
		{"and then leaves it to a person", given{became(Refused, hour), reconciliation}, AskPerson, nil},
		{"it reads after a refusal of its own, to learn why", given{became(Refused, poll), reconciliation, readAgo(2 * poll)}, Read, nil},
		{"the parcel that takes its place does not wait for a feed", given{afterRefusal}, SendDirect, nil},
	})
}

func TestAConfirmedParcel(t *testing.T) {
	accepted := became(Confirmed, minute)
	specify(t, []row{
		{"a run trusts the acceptance", given{accepted, unshown, stale}, Nothing, nil},
		{"a reconciliation reads until the order shows it", given{accepted, unshown, stale, reconciliation}, Read, isOptional},
		{"and stops once it does", given{accepted, reconciliation}, Nothing, nil},
		{"or once it has had time to", given{became(Confirmed, hour), unshown, reconciliation}, Nothing, nil},
	})
}
