package rollout

import (
	"context"
	"slices"

	"example.com/installer/internal/config"
	"example.com/installer/internal/parallel"
	"example.com/installer/internal/plan"
)

// Finish waits for what was left for the component's end, then for the objects of the current phase,
// which may depend on that, and last for the `wait` list.
func (c *Component) Finish(ctx context.Context) error {
	last := filter(c.unheld(), c.isGated)
	c.postponed = append(c.postponed, filter(c.hooks(), c.isAfterAdmission)...)
	for len(c.moved)+len(c.postponed) > 0 {
		moved, postponed := c.moved, c.postponed
		c.moved, c.postponed = nil, nil
		if err := c.gate(ctx, moved); err != nil {
			return err
		}
		if err := c.admit(ctx, postponed); err != nil {
			return err
		}
	}
	if err := c.apply(ctx, c.unadmitted); err != nil {
		return err
	}
	if err := c.gate(ctx, append(last, c.late()...)); err != nil || c.run.NoWait {
		return err
	}
	return parallel.Each(ctx, c.spec.Wait, func(wait config.Wait) error { return c.awaitOther(ctx, wait) })
}

// WarnOfLooseEnds tells what a run that failed, or had only some phases, has left undone.
func (c *Component) WarnOfLooseEnds(succeeded bool) {
	for _, action := range c.actions {
		live, written := c.live(action)
		if isOpen(live) {
			c.run.Journal.Warnf("%s lets all requests pass until the admission phase has run", action.ID)
		}
		if !written && slices.ContainsFunc(action.HeldBy, func(hook *plan.Action) bool { live, _ := c.live(hook); return isOpen(live) }) {
			c.run.Journal.Warnf("%s is not applied until %s is closed, unless you give it a `phase`", action.ID, action.HeldBy[0].ID)
		}
	}
	for _, action := range c.moved {
		if succeeded {
			c.run.Journal.Warnf("%s was not waited for: its gate moved to the resources phase", action.ID)
		}
	}
}
