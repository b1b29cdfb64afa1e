package api

import (
	"slices"

	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/protobuf/proto"

	"github.com/svmtree/svmtree/internal/admission"
	"github.com/svmtree/svmtree/internal/table"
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

	inference.GRPCInferenceService_ServerLive_FullMethodName:      admission.Classifier,
	inference.GRPCInferenceService_ServerReady_FullMethodName:     admission.Classifier,
	inference.GRPCInferenceService_ServerMetadata_FullMethodName:  admission.Classifier,
	inference.GRPCInferenceService_ModelReady_FullMethodName:      admission.Classifier,
	inference.GRPCInferenceService_ModelMetadata_FullMethodName:   admission.Classifier,
	inference.GRPCInferenceService_ModelConfig_FullMethodName:     admission.Classifier,
	inference.GRPCInferenceService_RepositoryIndex_FullMethodName: admission.Classifier,
	inference.GRPCInferenceService_ModelInfer_FullMethodName:      admission.Classifier,

	grpc_reflection_v1.ServerReflection_ServerReflectionInfo_FullMethodName:      admission.Classifier,
	grpc_reflection_v1alpha.ServerReflection_ServerReflectionInfo_FullMethodName: admission.Classifier,
}

// visibleTo returns as much of a model's description as a caller may see. The
// values of training rows, which may be personal, are for admins alone.
func visibleTo(caller admission.Role, m *svmtreev1.Model) *svmtreev1.Model {
	if caller == admission.Admin || m.GetSummary() == nil {
		return m
	}
	m = proto.CloneOf(m)
	for _, feature := range m.GetSummary().GetFeatures() {
		if len(feature.GetCategories()) > 0 {
			// A client must still see that the column is text, and that "NA" is not a gap in it.
			feature.Categories = append(slices.DeleteFunc(feature.Categories, func(category string) bool {
				return !slices.Contains(table.MissingWords, category) && !slices.Contains(m.GetSummary().GetReading().GetMissing(), category)
			}), "(hidden)")
		}
	}
	if training := m.GetSummary().GetTraining(); training != nil {
		training.Findings = nil // they quote cells
	}
	if reading := m.GetSummary().GetReading(); reading != nil {
		reading.Findings = nil
	}
	return m
}
