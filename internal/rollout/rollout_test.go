package rollout

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/store"
	"github.com/svmtree/svmtree/internal/testenv"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func TestConformance(t *testing.T) {
	cases := map[string]func(*testing.T, *replica){
		"roll back walks back":                                 rollBackWalksBack,
		"history outlives the model":                           historyOutlivesTheModel,
		"prune keeps what an alias or rollback needs":          pruneKeepsWhatAnAliasOrRollbackNeeds,
		"retention prunes every model":                         retentionPrunesEveryModel,
		"scores of older versions are read":                    scoresOfOlderVersionsAreRead,
		"reordered columns keep the old order":                 reorderedColumnsKeepTheOldOrder,
		"changed version is stored without the alias":          changedVersionIsStoredWithoutTheAlias,
		"version is judged again if the alias moves meanwhile": versionIsJudgedAgainIfTheAliasMovesMeanwhile,
		"import dir follows the file":                          importDirFollowsTheFile,
		"shadow is compared and never answers":                 shadowIsComparedAndNeverAnswers,
		"split gives its share":                                splitGivesItsShare,
	}
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, newReplica(t, openStore(t, newStore(t))))
			})
		}
	})
}

func TestWriterReadsItsWrites(t *testing.T) {
	r, ctx := newReplica(t, newStore(t)), t.Context()
	r.importModel("m", "")
	r.importModel("m", "canary")
	r.wantVersion("m", 1)
	r.wantVersion("m@canary", 2)

	moved, err := r.SetAlias(ctx, &svmtreev1.SetAliasRequest{Name: "m", Alias: "default", Version: 2})
	if err != nil || !slices.Equal(moved.GetAliases(), []string{"canary", "default"}) || moved.GetSummary() == nil {
		t.Fatalf("got %v, %v", moved, err)
	}
	r.wantVersion("m@default", 2)

	check(t, r.DeleteAlias(ctx, &svmtreev1.DeleteAliasRequest{Name: "m", Alias: "canary"}))
	r.wantProblem("m@canary", problem.NotFound)
	for _, unclear := range []*svmtreev1.DeleteModelRequest{{Name: "m"}, {Name: "m", Version: 1, All: true}} {
		if err := r.Delete(ctx, unclear); problem.KindOf(err) != problem.Invalid {
			t.Errorf("deleting %v gave %v", unclear, err)
		}
	}
	check(t, r.Delete(ctx, &svmtreev1.DeleteModelRequest{Name: "m", All: true}))
	r.wantProblem("m", problem.NotFound)
}

func TestImportDirTakesEachFileOnce(t *testing.T) {
	s, dir, ctx := newStore(t), t.TempDir(), t.Context()
	for name, content := range map[string][]byte{
		"a.svmtree": modelFile(), "b.SVMTREE": modelFile(), "cut.svmtree": modelFile()[:50], "bad name.svmtree": modelFile(), "notes.txt": nil,
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	var starters errgroup.Group
	for range 3 {
		starters.Go(func() error { return newReplica(t, s).ImportDir(ctx, dir) })
	}
	check(t, starters.Wait())
	r := newReplica(t, s)
	r.wantVersion("a", 1)
	r.wantVersion("b", 1)
	if file, err := r.Export(ctx, "a"); !slices.Equal(file, modelFile()) {
		t.Errorf("the exported file differs (%v)", err)
	}

	check(t, r.Delete(ctx, &svmtreev1.DeleteModelRequest{Name: "a", All: true}))
	check(t, r.ImportDir(ctx, dir))
	r.wantProblem("a", problem.NotFound)
	if failed := r.Stats().Failed; failed != 2 {
		t.Errorf("%d of the 2 bad files count as failed", failed)
	}
	if err := r.ImportDir(ctx, filepath.Join(dir, "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing directory gave %v", err)
	}
}

func TestDamagedVersionTakesNoAlias(t *testing.T) {
	r, ctx := newReplica(t, newStore(t)), t.Context()
	_, err := r.Store.AddVersion(ctx, store.NewVersion{Name: "m", File: modelFile()[:50]})
	check(t, err)
	if _, err := r.SetAlias(ctx, &svmtreev1.SetAliasRequest{Name: "m", Alias: "stable", Version: 1}); problem.KindOf(err) != problem.Conflict {
		t.Errorf("an alias was pointed at it: %v", err)
	}
	list, err := r.List(ctx, &svmtreev1.ListModelsRequest{Name: "m"})
	if err != nil || !strings.Contains(list.GetModels()[0].GetLoadError(), "m@1 cannot be loaded") {
		t.Errorf("listed %v, %v", list, err)
	}
}
