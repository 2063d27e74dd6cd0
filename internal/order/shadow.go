package order

// MarkShadowed records that the order's unsettled parcels are left to the old job, which a shadow only watches.
func (o *Order) MarkShadowed() {
	o.eachUnsettled(func(p *Parcel) {
		if !p.Shadowed {
			p.Shadowed, p.dirty = true, true
		}
	})
}

// shadowed is the step for an owed parcel in a shadow. A run reads only as many orders as it would before a feed, and none twice,
// since the old job may share the rate limits.
func (d *decision) shadowed() Step {
	needed := d.f.ReadBack || d.f.Asked
	if !d.fresh() && (needed || d.f.MayPreRead && (!d.f.BookCurrent || d.p.ReadAt.IsZero())) {
		step := d.read(d.f.FreshSince, "this is a shadow, so the order is read to see whether the old job has confirmed it")
		step.Optional = !needed
		return step
	}
	return Step{Do: Wait, Why: "this is a shadow, which sends nothing, so it waits for the old job to confirm it", CanLeave: true}
}
