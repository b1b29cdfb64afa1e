package rollout

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/testenv"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func rollBackWalksBack(t *testing.T, r *replica) {
	wantError(t, r.rollBack(), problem.NotFound, "no alias")
	for range 4 {
		r.importModel("m", "")
	}
	check(t, r.point("default", 4)) // no move, so nothing to undo
	check(t, r.split(1, 0.5))
	for _, want := range []int32{4, 3} { // the first only ends the split
		check(t, r.rollBack())
		r.wantVersion("m", want)
	}
	check(t, r.split(4, 0))
	check(t, r.rollBack()) // a shadow harms no caller, so it is the version that is meant
	r.wantVersion("m", 2)
	check(t, r.DeleteAlias(t.Context(), &svmtreev1.DeleteAliasRequest{Name: "m", Alias: "default"}))
	check(t, r.rollBack())
	r.wantVersion("m", 2)
	check(t, r.Delete(t.Context(), &svmtreev1.DeleteModelRequest{Name: "m", Version: 1}))
	wantError(t, r.rollBack(), problem.Conflict, "version 1 before, which has been deleted")
}

func TestBadSplitsAreRefused(t *testing.T) {
	r := newReplica(t, newStore(t))
	r.importModel("m", "canary")
	wantError(t, r.split(1, 0.5), problem.NotFound, `no alias "default"`)
	r.importModel("m", "")
	wantError(t, r.split(2, 0.5), problem.Conflict, "version 2 already")
	wantError(t, r.split(3, 0.5), problem.NotFound, "no version 3")
	for _, share := range []float64{-0.1, 1, 10, math.NaN()} {
		wantError(t, r.split(1, share), problem.Invalid, "the share is")
	}
	wantError(t, r.rollBack(), problem.Conflict, "no earlier version")
}

func historyOutlivesTheModel(t *testing.T, r *replica) {
	ctx := store.WithOrigin(t.Context(), store.Origin{Role: "admin"})
	r.importModel("m", "")
	r.importModel("m", "")
	check(t, r.split(1, 0.25))
	check(t, r.rollBack())
	check(t, r.Delete(ctx, &svmtreev1.DeleteModelRequest{Name: "m", Version: 1}))
	check(t, r.Delete(ctx, &svmtreev1.DeleteModelRequest{Name: "m", All: true}))

	var got []string
	for req := (&svmtreev1.ListChangesRequest{Name: "m", PageSize: 3}); len(got) == 0 || req.GetPageToken() != ""; {
		page, err := r.History(ctx, req)
		check(t, err)
		for _, c := range page.GetChanges() {
			got = append(got, fmt.Sprintf("%s %s %d from %d, %v, %s", c.GetAction(), c.GetAlias(), c.GetVersion(), c.GetPreviousVersion(), c.GetShare(), c.GetRole()))
			if age := time.Since(c.GetTime().AsTime()); age.Abs() > time.Hour {
				t.Errorf("%v is %v old", c, age)
			}
		}
		req.PageToken = page.GetNextPageToken()
	}
	if diff := cmp.Diff([]string{
		"delete-model  0 from 0, 0, admin", "unalias default 0 from 2, 0, admin", "delete  1 from 0, 0, admin",
		"rollback default 2 from 2, 0, ", "split default 1 from 2, 0.25, ", "move default 2 from 1, 0, ", "move default 1 from 0, 0, ",
	}, got); diff != "" {
		t.Error(diff)
	}
	_, err := r.History(ctx, &svmtreev1.ListChangesRequest{Name: "other"})
	wantError(t, err, problem.NotFound, "no model")
}

func pruneKeepsWhatAnAliasOrRollbackNeeds(t *testing.T, r *replica) {
	for range 9 {
		r.importModel("m", "")
	}
	r.importModel("other", "")
	for _, err := range []error{r.point("default", 2), r.point("default", 5), r.point("stable", 1), r.split(4, 0)} {
		check(t, err)
	}
	wantError(t, r.Delete(t.Context(), &svmtreev1.DeleteModelRequest{Name: "m", Version: 4}), problem.Conflict, "in use")
	for _, dryRun := range []bool{true, false} {
		pruned, err := r.Prune(t.Context(), &svmtreev1.PruneModelRequest{Name: "m", Keep: 2, DryRun: dryRun})
		if !slices.Equal(pruned.GetVersions(), []int32{3, 6, 7}) {
			t.Fatalf("pruned %v, %v", pruned, err)
		}
	}
	if got := r.stored("m"); !slices.Equal(got, []int32{1, 2, 4, 5, 8, 9}) {
		t.Errorf("versions %v are left", got)
	}
	check(t, r.rollBack())
	r.wantVersion("m", 2)
	_, err := r.Prune(t.Context(), &svmtreev1.PruneModelRequest{Name: "m"})
	wantError(t, err, problem.Invalid, "1 or more")
}

func retentionPrunesEveryModel(t *testing.T, r *replica) {
	for range 4 {
		r.importModel("m", "")
		r.importModel("other", "")
	}
	check(t, r.retain(t.Context()))
	if got := r.stored("m"); len(got) != 4 {
		t.Errorf("without a rule, versions %v are left", got)
	}
	r.KeepVersions = 1
	r.start()
	testenv.Eventually(t, func() error {
		if got := append(r.stored("m"), r.stored("other")...); !slices.Equal(got, []int32{3, 4, 3, 4}) {
			return fmt.Errorf("versions %v are left", got)
		}
		return nil
	})
}

func scoresOfOlderVersionsAreRead(t *testing.T, r *replica) {
	tuned := customers("spend visits")
	tuned.Training.Tuning = &modelv1.Tuning{Score: 0.875}
	for _, file := range [][]byte{modelFile()[:50], fileOf(tuned)} {
		_, err := r.Store.AddVersion(t.Context(), store.NewVersion{Name: "m", File: file})
		check(t, err)
	}
	check(t, r.add(tuned, "", false))
	check(t, r.recordScores(t.Context()))
	list, err := r.List(t.Context(), &svmtreev1.ListModelsRequest{})
	check(t, err)
	for _, m := range list.GetModels()[1:] {
		if m.GetScores().GetCrossValidated() != 0.875 {
			t.Errorf("got %v", m)
		}
	}
}
