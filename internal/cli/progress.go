package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/svmtree/svmtree/internal/report"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

const (
	barWidth = 16
	// The bar counts in thousandths and never reaches its end, where it would
	// stop redrawing: a job has several phases.
	barSteps = 1000
	// quietStart is how long a job may take without being mentioned.
	quietStart = time.Second
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// captionWidth is the room beside the bar. A line that wrapped would leave a
// copy behind at each redraw.
func captionWidth() int {
	columns, _, _ := term.GetSize(int(os.Stderr.Fd()))
	return max(cmp.Or(columns, 80)-len(" 100% ||  ^C ")-barWidth, 0)
}

// progressView shows a job on standard error: a bar on a terminal, and
// anywhere one line with the id of a job that is taking a while.
type progressView struct {
	app     *app
	mention *time.Timer

	mu  sync.Mutex
	job *svmtreev1.Job // nil once closed
	bar *progressbar.ProgressBar
}

func (a *app) viewProgress(job *svmtreev1.Job) *progressView {
	v := &progressView{app: a, job: job, bar: progressbar.NewOptions(barSteps,
		progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionSetVisibility(isTerminal(a.stderr)),
		progressbar.OptionUseANSICodes(true),
		progressbar.OptionSetWidth(barWidth),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionShowDescriptionAtLineEnd())}
	v.mention = time.AfterFunc(quietStart, func() { v.say("") })
	return v
}

func (v *progressView) show(job *svmtreev1.Job) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.job = job
	v.draw()
}

// say writes the job's state, and then more, on a line above the bar.
func (v *progressView) say(more string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.job == nil || ended(v.job) || v.app.channel == nil { // only a server's job can be looked up
		return
	}
	v.erase()
	v.app.say("Job %s is %s.%s", v.job.GetId(), word(v.job.GetState()), more)
	v.draw()
}

func (v *progressView) close() {
	v.mention.Stop()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.job = nil
	v.erase()
}

func (v *progressView) draw() {
	done, total := int(v.job.GetProgress().GetDone()), int(v.job.GetProgress().GetTotal())
	v.bar.Describe(text.Trim(report.Printable(describeProgress(v.job)), captionWidth()))
	_ = v.bar.Set(min(done*barSteps/max(total, 1), barSteps-1)) // a broken bar must not fail a job
}

func (v *progressView) erase() {
	if isTerminal(v.app.stderr) {
		_ = v.bar.Clear()
	}
}

func describeProgress(job *svmtreev1.Job) string {
	p := job.GetProgress()
	caption := cmp.Or(p.GetPhase(), word(job.GetState()))
	if p.GetTotal() > 0 {
		caption += fmt.Sprintf(" %d/%d", p.GetDone(), p.GetTotal())
	}
	if p.GetGap() > 0 {
		caption += fmt.Sprintf(", gap %.2g", p.GetGap())
	}
	if p.GetSecondsLeft() > 0 {
		caption += fmt.Sprintf(", %v left", time.Duration(p.GetSecondsLeft()+1)*time.Second)
	}
	return caption
}
