package api

import (
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/proto/inference"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// roles lists the methods that need less than admission.Admin. ExportModel is not
// among them, because support vectors are training rows.
var roles = map[string]admission.Role{
	grpc_health_v1.Health_Check_FullMethodName: admission.Anyone,
	grpc_health_v1.Health_List_FullMethodName:  admission.Anyone,
	grpc_health_v1.Health_Watch_FullMethodName: admission.Anyone,

	svmtreev1.SVMTreeService_Classify_FullMethodName:       admission.Classifier,
	svmtreev1.SVMTreeService_ClassifyStream_FullMethodName: admission.Classifier,
	svmtreev1.SVMTreeService_GetModel_FullMethodName:       admission.Classifier,
	svmtreev1.SVMTreeService_ListModels_FullMethodName:     admission.Classifier,

	inference.GRPCInferenceService_ServerLive_FullMethodName:     admission.Classifier,
	inference.GRPCInferenceService_ServerReady_FullMethodName:    admission.Classifier,
	inference.GRPCInferenceService_ServerMetadata_FullMethodName: admission.Classifier,
	inference.GRPCInferenceService_ModelReady_FullMethodName:     admission.Classifier,
	inference.GRPCInferenceService_ModelMetadata_FullMethodName:  admission.Classifier,
	inference.GRPCInferenceService_ModelInfer_FullMethodName:     admission.Classifier,

	grpc_reflection_v1.ServerReflection_ServerReflectionInfo_FullMethodName:      admission.Classifier,
	grpc_reflection_v1alpha.ServerReflection_ServerReflectionInfo_FullMethodName: admission.Classifier,
}
