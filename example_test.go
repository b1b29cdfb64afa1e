package svmtree_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/svmtree/svmtree"
)

// trainFruit fits a model to twenty apples and twenty bananas.
func trainFruit() *svmtree.Model {
	fruit := svmtree.Table{Names: []string{"grams", "length_cm"}}
	var labels []string
	for i := range 20 {
		grams := float64(120 + i*7%20*3)
		fruit.Numbers = append(fruit.Numbers, grams, 7+float64(i%5)/4, grams+1, 17+float64(i%7)/2)
		labels = append(labels, "apple", "banana")
	}
	model, err := svmtree.Train(context.Background(), fruit, labels, svmtree.TrainOptions{})
	if err != nil {
		log.Fatal(err)
	}
	return model
}

func ExampleTrain() {
	orders := svmtree.Table{
		Names:   []string{"kilos"},
		Numbers: []float64{1.5, 42, 2.5, 37, 0.5, 51, 2, 45},
		Text:    []svmtree.TextColumn{{Name: "region", Cells: []string{"north", "north", "south", "south", "north", "south", "south", "north"}}},
	}
	labels := []string{"post", "freight", "post", "freight", "post", "freight", "post", "freight"}
	model, err := svmtree.Train(context.Background(), orders, labels, svmtree.TrainOptions{Cores: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Columns(), model.Classes())
	// Output: [kilos region] [freight post]
}

func ExampleLoadFile() {
	path := filepath.Join(os.TempDir(), fmt.Sprint("fruit-", os.Getpid(), ".svmtree"))
	if err := trainFruit().SaveFile(path); err != nil {
		log.Fatal(err)
	}
	model, err := svmtree.LoadFile(path)
	if err = errors.Join(err, os.Remove(path)); err != nil {
		log.Fatal(err)
	}
	answer, err := model.ClassifyRow([]float64{150, 18})
	fmt.Println(answer.Label, err)
	// Output: banana <nil>
}

func ExampleModel_Classify() {
	// Named columns may come in any order.
	batch := svmtree.Table{Names: []string{"length_cm", "grams"}, Numbers: []float64{7.5, 160, 19, 130}}
	answers, err := trainFruit().Classify(context.Background(), batch, svmtree.ClassifyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for row := range answers.Len() {
		fmt.Println(answers.At(row).Label)
	}
	// Output:
	// apple
	// banana
}

func ExampleAnswers_Reasons() {
	batch := svmtree.Table{Width: 2, Numbers: []float64{130, 19}}
	answers, err := trainFruit().Classify(context.Background(), batch, svmtree.ClassifyOptions{Probabilities: true, Explain: 1})
	if err != nil {
		log.Fatal(err)
	}
	answer := answers.At(0)
	fmt.Println(answer.Label, answers.Probabilities(0)[answer.Class] > 0.8, answers.Reasons(0)[0].Column)
	// Output: banana true length_cm
}

func ExampleError() {
	batch := svmtree.Table{Width: 2, Numbers: []float64{160, 7.5, 130, math.Inf(1)}}
	_, err := trainFruit().Classify(context.Background(), batch, svmtree.ClassifyOptions{})
	if bad, ok := errors.AsType[*svmtree.Error](err); ok {
		fmt.Println(bad.Row, bad.Column)
	}
	// Output: 2 length_cm
}
