// This example trains a small model and classifies two rows with it.
//
//	go run ./examples/go 127.0.0.1:50051
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 1 {
		return errors.New("give the server's HOST:PORT")
	}
	conn, err := grpc.NewClient(args[0], grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	client := svmtreev1.NewSVMTreeServiceClient(conn)

	_, err = client.Train(ctx, &svmtreev1.TrainRequest{
		Model:        "fruit",
		FeatureNames: []string{"grams", "length_cm"},
		Rows: []*svmtreev1.Row{
			{Label: "apple", Features: []float64{170, 7.5}},
			{Label: "apple", Features: []float64{190, 8}},
			{Label: "banana", Features: []float64{115, 18}},
			{Label: "banana", Features: []float64{130, 20}},
			{Label: "cherry", Features: []float64{7, 2}},
			{Label: "cherry", Features: []float64{9, 2.5}},
		},
		Wait: true,
	})
	if err != nil {
		return err
	}

	reply, err := client.Classify(ctx, &svmtreev1.ClassifyRequest{
		Model: "fruit",
		Rows:  []*svmtreev1.Row{{Features: []float64{120, 19}}, {Features: []float64{8, 2}}},
	})
	if err != nil {
		return err
	}
	for _, prediction := range reply.GetPredictions() {
		fmt.Printf("%s %.2f\n", prediction.GetLabel(), prediction.GetMembership())
	}
	return nil
}
