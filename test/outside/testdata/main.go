// This program trains, saves, loads and classifies with the public package alone.
package main

import (
	"context"
	"log"

	"github.com/svmtree/svmtree"
)

func main() {
	fruit := svmtree.Table{Names: []string{"grams", "length_cm"}, Numbers: []float64{170, 7.5, 190, 8.5, 115, 18, 130, 20}}
	trained, err := svmtree.Train(context.Background(), fruit, []string{"apple", "apple", "banana", "banana"}, svmtree.TrainOptions{})
	if err == nil {
		err = trained.SaveFile("fruit.svmtree")
	}
	if err != nil {
		log.Fatal(err)
	}
	loaded, err := svmtree.LoadFile("fruit.svmtree")
	if err != nil {
		log.Fatal(err)
	}
	answer, err := loaded.ClassifyRow([]float64{120, 19})
	if answer.Label != "banana" {
		log.Fatalf("got %+v, %v", answer, err)
	}
	log.Printf("%+v", answer)
}
