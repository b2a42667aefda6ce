package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// Me returns the owner of the jobs that this user inserts.
func Me() (string, error) {
	name, err := operator()
	return ownerNamed(name), err
}

// ownerNamed makes one word of a name, such as a CRS_USER of "Jane Doe".
func ownerNamed(name string) string {
	name = strings.Join(words([]string{name}), "_")
	return strings.ToValidUTF8(name[:min(len(name), jobfile.MaxLabel)], "")
}

// Whose is the options -owner and -everyone. An owner is a label against mistakes, not a barrier.
type Whose struct {
	owners   []string
	everyone bool
}

// Register adds the options to a command.
func (w *Whose) Register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&w.owners, "owner", nil, "select the jobs of an `OWNER`; repeat it, or use commas")
	cmd.Flags().BoolVar(&w.everyone, "everyone", false, "let a change reach the jobs of every owner")
}

// Confine narrows a bulk change to the jobs of -owner or, without -everyone, to the user's own. It says
// how many it has left out, counting those in the states that the change affects, or in any if none is given.
func (w *Whose) Confine(cmd *cobra.Command, db *schema.DB, s *schema.Selector, affected ...job.State) error {
	if s.Owners = words(w.owners); len(s.Owners) == 0 && len(w.owners) > 0 {
		return Usagef("-owner has an empty value")
	} else if len(s.Owners) > 0 || w.everyone {
		return nil
	}
	me, err := Me()
	if err != nil {
		return err
	}
	others := *s
	s.Owners = []string{me, ""}
	if len(affected) > 0 {
		others.States = slices.DeleteFunc(slices.Clone(affected), func(state job.State) bool { return len(s.States) > 0 && !state.In(s.States) })
		if len(others.States) == 0 {
			return nil
		}
	}
	left, err := db.CountOwners(cmd.Context(), others)
	maps.DeleteFunc(left, func(owner string, _ int) bool { return slices.Contains(s.Owners, owner) })
	warnOfLeft(cmd, me, left)
	return err
}

// Others describes the selected jobs that are neither the user's own nor included by -owner or -everyone,
// and is empty if there are none. It is for a change that can't be made to a part of them.
func (w *Whose) Others(cmd *cobra.Command, db *schema.DB, s schema.Selector) (string, error) {
	if w.everyone {
		return "", nil
	}
	me, err := Me()
	if err != nil {
		return "", err
	}
	counts, err := db.CountOwners(cmd.Context(), s)
	for _, owner := range append(words(w.owners), me, "") {
		delete(counts, owner)
	}
	if err != nil || len(counts) == 0 {
		return "", err
	}
	return fmt.Sprintf("%s, and you are %s", othersJobs(counts), me), nil
}

// confine is Confine, but for the jobs that were named by id: those stay in, with a note.
func (s *selection) confine(cmd *cobra.Command, db *schema.DB, affected []job.State) error {
	if len(s.named) == 0 || len(s.Owners) > 0 || s.whose.everyone {
		return s.whose.Confine(cmd, db, &s.Selector, affected...)
	}
	me, err := Me()
	if err != nil {
		return err
	}
	var ids []job.ID
	left, taken := map[string]int{}, map[string]int{}
	for page, err := range db.Jobs(cmd.Context(), s.Selector) {
		if err != nil {
			return err
		}
		for _, j := range page {
			mine, counts := j.Owner == me || j.Owner == "", left
			if mine || s.named[j.ID] {
				ids, counts = append(ids, j.ID), taken
			}
			if !mine && (len(affected) == 0 || j.State.In(affected)) {
				counts[j.Owner]++
			}
		}
	}
	s.IDs = append(schema.Ranges(ids), noJob)
	if len(taken) > 0 {
		Warnf(cmd, "note: this includes %s, named by id", othersJobs(taken))
	}
	warnOfLeft(cmd, me, left)
	return nil
}

func warnOfLeft(cmd *cobra.Command, me string, left map[string]int) {
	if len(left) > 0 {
		Warnf(cmd, "leaving %s alone, as you are %s; add -owner NAME or -everyone to include them", othersJobs(left), me)
	}
}

// othersJobs gives "3 jobs of others (alice 2, bob 1)".
func othersJobs(counts map[string]int) string {
	var parts []string
	total := 0
	for _, owner := range slices.Sorted(maps.Keys(counts)) {
		parts, total = append(parts, fmt.Sprintf("%s %d", owner, counts[owner])), total+counts[owner]
	}
	return fmt.Sprintf("%s of others (%s)", Counted(total, "job"), strings.Join(parts, ", "))
}

// operator names the person at the keyboard. An installation is one account, which many people share.
func operator() (string, error) {
	if name := cmp.Or(os.Getenv("CRS_USER"), os.Getenv("SUDO_USER")); name != "" {
		return name, nil
	}
	account, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("set CRS_USER to your name, for the record: %w", err)
	}
	return account.Username, nil
}
