package gardener_test

import (
	"fmt"
	"testing"

	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/gardener/landscape"
)

func TestOurManagedResourcesReachTheShootStayInAMigrationAndGoWithTheWorker(t *testing.T) {
	t.Parallel()
	shoot := create(t, "addon", landscape.Extension, func(m *manifest) {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, "gardener-worker.extensions.gardener.cloud/nvidia-device-plugin", "true")
		m.Spec.Provider.Workers[0].Machine.Type = "g5.xlarge"
	})
	awaitApplied(t, shoot)
	before := managedObjects(t, shoot)
	if len(before) != 2 {
		t.Fatalf("the shoot has %v, want the device plugin's DaemonSet and MCM's ClusterRole", before)
	}

	move(t, shoot)
	awaitApplied(t, shoot)
	if after := managedObjects(t, shoot); fmt.Sprint(after) != fmt.Sprint(before) {
		t.Fatalf("the migration turned %v into %v", before, after)
	}

	shoot.Delete()
	if left := managedObjects(t, shoot); len(left) > 0 {
		t.Fatalf("%v outlived the Worker", left)
	}
}

func awaitApplied(t *testing.T, shoot *landscape.Shoot) {
	t.Helper()
	eventually(t, func() error {
		var resources resourcesv1alpha1.ManagedResourceList
		shoot.List(&resources)
		for _, resource := range resources.Items {
			if err := health.CheckManagedResourceApplied(&resource); err != nil {
				return err
			}
		}
		return nil
	})
}

// managedObjects returns the DaemonSets and ClusterRoles that gardener-resource-manager has made.
func managedObjects(t *testing.T, shoot *landscape.Shoot) map[string]types.UID {
	t.Helper()
	var daemonSets appsv1.DaemonSetList
	var roles rbacv1.ClusterRoleList
	must(t, shoot.Cluster.List(t.Context(), &daemonSets, client.HasLabels{resourcesv1alpha1.ManagedBy}))
	must(t, shoot.Cluster.List(t.Context(), &roles, client.HasLabels{resourcesv1alpha1.ManagedBy}))
	objects := map[string]types.UID{}
	for _, daemonSet := range daemonSets.Items {
		objects["DaemonSet "+daemonSet.Name] = daemonSet.UID
	}
	for _, role := range roles.Items {
		objects["ClusterRole "+role.Name] = role.UID
	}
	return objects
}
