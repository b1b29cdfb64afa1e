package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/svmtree/svmtree/internal/tablefile"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

func (a *app) datasetsCommand() *cobra.Command {
	return group("datasets", "Upload, list and delete training rows kept on the server",
		a.uploadCommand(),
		a.command("list", "List datasets, newest first", a.listDatasets),
		a.command("delete ID", "Delete a dataset", a.deleteDataset))
}

func (a *app) uploadCommand() *cobra.Command {
	var options tablefile.Options
	cmd := a.command("upload FILE...", "Keep labelled rows for 'train --dataset' and print their id", func(ctx context.Context, args []string) error {
		u := upload{path: args[0], more: args[1:], keep: true}
		if err := a.upload(ctx, &u, options); err != nil {
			return err
		}
		return a.printResult(objectOf(u.stored), "%s", u.stored.GetId())
	})
	addColumnFlags(cmd, &options)
	addFileFlags(cmd, &options)
	return cmd
}

func (a *app) listDatasets(ctx context.Context, _ []string) error {
	datasets, err := allPages(func(token string) (*svmtreev1.ListDatasetsResponse, error) {
		return a.service.ListDatasets(ctx, &svmtreev1.ListDatasetsRequest{PageSize: pageSize, PageToken: token})
	}, (*svmtreev1.ListDatasetsResponse).GetDatasets)
	if err != nil {
		return err
	}
	header := []string{"ID", "ROWS", "SIZE", "CREATED", "EXPIRES"}
	return printList(a, "datasets", datasets, header, func(d *svmtreev1.Dataset) []string {
		expires := "never"
		if d.GetExpireTime() != nil {
			expires = localTime(d.GetExpireTime())
		}
		return []string{d.GetId(), fmt.Sprint(d.GetRows()), size(d.GetSizeBytes()), localTime(d.GetCreateTime()), expires}
	})
}

func (a *app) deleteDataset(ctx context.Context, args []string) error {
	request := &svmtreev1.DeleteDatasetRequest{Id: args[0]}
	if _, err := a.service.DeleteDataset(ctx, request); err != nil {
		return err
	}
	return a.printResult(objectOf(request), "Deleted dataset %s", args[0])
}
