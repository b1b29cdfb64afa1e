package main

import (
	"encoding/json"
	"strings"

	"github.com/svmtree/svmtree/examples/data"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// task is a set with the settings that both sides use on it.
type task struct {
	Set       string  `json:"set"`
	Kernel    string  `json:"kernel"`
	Cost      float64 `json:"cost"`
	Gamma     float64 `json:"gamma"`
	Coef0     float64 `json:"coef0"`
	Tolerance float64 `json:"tolerance"`
	CacheMiB  int64   `json:"cache_mib"`
	Structure string  `json:"structure,omitempty"` // ours; the peers always use one-vs-one
	Tuned     bool    `json:"tuned,omitempty"`     // ours has no options at all
	Folds     []int32 `json:"folds,omitempty"`

	peers                       []string
	trainTarget, classifyTarget float64
}

// The peers, by their names in peers/peer.py.
const (
	scikitLearn = "scikit-learn"
	oneDAL32    = "oneDAL float32"
	oneDAL64    = "oneDAL float64"
	onnxRuntime = "ONNX Runtime"
)

// leastRatio is the target where no higher one is set.
const leastRatio = 2

func newTask(set string, cost, gamma float64) task {
	return task{
		Set: set, Kernel: "rbf", Cost: cost, Gamma: gamma, Tolerance: 0.001, CacheMiB: 1024,
		peers: []string{scikitLearn, oneDAL32, oneDAL64, onnxRuntime}, trainTarget: leastRatio, classifyTarget: leastRatio,
	}
}

func reference(set data.Set) task { return newTask(set.Name, set.Cost, set.Gamma) }

func (t task) aiming(train, classify float64) task {
	t.trainTarget, t.classifyTarget = train, classify
	return t
}

// only leaves out the peers that are slowest on such data, to keep the run short.
func (t task) only(peers ...string) task {
	t.peers = peers
	return t
}

func (t task) with(kernel string) task {
	t.Kernel, t.Coef0 = kernel, 1
	return t
}

var (
	satimage = reference(data.Satimage).aiming(10, 6)
	letter   = reference(data.Letter).aiming(15, 40)
	shuttle  = reference(data.Shuttle).aiming(8, 10)

	referenceTasks = []task{
		reference(data.Vehicle).aiming(3, 10), satimage, letter, shuttle,
		newTask("fashion", 8, 1.0/256).aiming(3, 3).only(scikitLearn, oneDAL32, oneDAL64),
	}
	otherTasks = []task{
		newTask("vowel", 16, 1), newTask("digits", 8, 1.0/32), newTask("dna", 8, 1.0/256).aiming(6, 10), newTask("2-classes", 1, 1.0/16),
		newTask("satimage", 1, 1).with("linear"), newTask("dna", 1.0/64, 1).with("linear"),
		newTask("letter", 1, 1).with("linear"), newTask("letter", 1, 1).with("linear").as("one-vs-one"),
		newTask("satimage", 1, 0.25).with("poly"), newTask("letter", 1, 1).with("poly"),
	}
	largeTasks = []task{
		newTask("shuttle-435k", data.Shuttle.Cost, data.Shuttle.Gamma).only(scikitLearn, oneDAL32),
		newTask("fashion-60k", 8, 1.0/256).aiming(6, 25).only(oneDAL32),
		newTask("200-classes", 4, 0.5).only(scikitLearn, oneDAL32),
	}
)

func (t task) as(structure string) task {
	t.Structure = structure
	return t
}

func (t task) name() string {
	return strings.TrimSuffix(strings.TrimSuffix(t.Set+"-"+t.Kernel, "-rbf")+"-"+t.Structure, "-")
}

func (t task) json() string {
	text, _ := json.Marshal(t) //nolint:errchkjson // a task holds only finite numbers
	return string(text)
}

func (t task) options() *modelv1.TrainOptions {
	if t.Tuned {
		return nil
	}
	o := &modelv1.TrainOptions{Kernel: modelv1.Kernel(modelv1.Kernel_value["KERNEL_"+strings.ToUpper(t.Kernel)]), Cost: &t.Cost, Tolerance: &t.Tolerance, Structure: t.Structure}
	if o.Kernel != modelv1.Kernel_KERNEL_LINEAR {
		o.Gamma, o.Coef0 = &t.Gamma, t.Coef0
	}
	return o
}
