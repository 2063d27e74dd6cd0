package awssim

// A group is a FIFO message group. While any of it is hidden, none of it is delivered.
type group struct {
	messages []*message // in order; absent ones are dropped as they reach the front
	hidden   int
	listed   bool // in Queue.ready
}

func (q *Queue) join(m *message) {
	g := q.groups[m.group]
	if g == nil {
		g = &group{}
		q.groups[m.group] = g
	}
	g.messages = append(g.messages, m)
}

// regroup updates m's group after m has changed state.
func (q *Queue) regroup(m *message, from state) {
	g := q.groups[m.group]
	if from == hidden {
		g.hidden--
	}
	if m.state == hidden {
		g.hidden++
	}
	for len(g.messages) > 0 && g.messages[0].state == absent {
		g.messages = g.messages[1:]
	}
	if len(g.messages) == 0 {
		delete(q.groups, m.group)
	} else if g.deliverable() && !g.listed {
		g.listed, q.ready = true, append(q.ready, g)
	}
}

func (g *group) deliverable() bool {
	return g.hidden == 0 && len(g.messages) > 0 && g.messages[0].state == visible
}

// takeInOrder packs in as much of one group as it can before it turns to the next.
func (q *Queue) takeInOrder(r *reply) {
	// A receive that hides nothing lists its groups again, and must not meet them twice.
	for turns := len(q.ready); turns > 0 && r.room > 0; turns-- {
		g := q.ready[0]
		q.ready, g.listed = q.ready[1:], false
		if !g.deliverable() {
			continue
		}
		for _, m := range g.messages {
			if r.room == 0 || m.state == delayed {
				break
			}
			if m.state == visible && !q.redrive(m) {
				q.deliver(m, r)
			}
		}
	}
}
