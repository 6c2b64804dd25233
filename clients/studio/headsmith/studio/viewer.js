// The lit, orbitable head, on the three.js that NiceGUI ships. It draws only when something has changed.
import { GLTFLoader, OrbitControls, THREE } from "nicegui-scene";

// Turn and tilt in degrees, the height of the frame in metres, and the point looked at.
const VIEWS = {
  Front: [0, 0, 0.35, [0, -0.024, -0.05]],
  Quarter: [24, 2, 0.35, [0, -0.024, -0.045]],
  Side: [90, 0, 0.36, [0, -0.024, -0.06]],
  Eyes: [10, 0, 0.11, [0, 0, 0]],
  Mouth: [12, -3, 0.11, [0, -0.065, 0.01]],
};
const THUMBNAIL_VIEW = [20, 1, 0.27, [0, -0.012, -0.045]];
const THUMBNAIL_PIXELS = [240, 288];
// A portrait lens.
const FIELD_OF_VIEW_DEGREES = 18;
const EASE_MS = 220;
const SEE_THROUGH = ["brows", "lashes", "tearline"];

function aim(camera, [turn, tilt, height, target]) {
  const { degToRad } = THREE.MathUtils;
  const distance = height / 2 / Math.tan(degToRad(camera.fov / 2)) / Math.min(1, camera.aspect * 1.2);
  const centre = new THREE.Vector3(...target);
  camera.position.setFromSphericalCoords(distance, degToRad(90 - tilt), degToRad(turn)).add(centre);
  camera.lookAt(centre);
  return centre;
}

// A grey room with two soft boxes, for fill light and for the eyes to reflect.
function room(renderer) {
  const scene = new THREE.Scene();
  scene.background = new THREE.Color(0.13, 0.13, 0.14);
  for (const [position, size, glow] of [[[-3, 2.5, 5], 2.2, 7], [[5, 0.5, 3], 4, 1.3]]) {
    const color = new THREE.Color(glow, glow, glow);
    const box = new THREE.Mesh(new THREE.PlaneGeometry(size, size), new THREE.MeshBasicMaterial({ color }));
    box.position.set(...position);
    box.lookAt(0, 0, 0);
    scene.add(box);
  }
  return new THREE.PMREMGenerator(renderer).fromScene(scene, 0, 0.1, 100, { size: 64 }).texture;
}

function lamps() {
  const key = new THREE.DirectionalLight(0xfff8f2, 2.2);
  key.position.set(-0.3, 0.25, 0.5);
  key.castShadow = true;
  Object.assign(key.shadow, { radius: 7, normalBias: 0.002, bias: -0.002, intensity: 0.95 });
  Object.assign(key.shadow.camera, { left: -0.2, right: 0.2, top: 0.2, bottom: -0.2, near: 0.3, far: 1 });
  const rim = new THREE.DirectionalLight(0xdfe9ff, 1.1);
  rim.position.set(0.5, 0.25, -0.55);
  return new THREE.Group().add(key, rim);
}

// With no GPU, shadows and large textures would hold up the next edit. `?quality=full` or `plain` decides instead.
function wantsPlain(gl) {
  const asked = new URLSearchParams(location.search).get("quality");
  const driver = gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  return asked ? asked === "plain" : /swiftshader|llvmpipe|basic render/i.test(driver);
}

function textures(material) {
  return Object.values(material).filter((value) => value?.isTexture);
}

// One head. Its materials outlive its meshes: new geometry wears the last maps, and no shader is compiled twice.
class Bust extends THREE.Group {
  materials = {};
  clay = new THREE.MeshStandardMaterial({ color: 0xaaa39c, roughness: 0.55 });
  inClay = false;

  wear(gltf, { keepMaps }) {
    this.children.forEach((mesh) => mesh.geometry.dispose());
    this.clear();
    for (const loaded of gltf.scene.getObjectsByProperty("isMesh", true)) {
      const { name } = loaded.material;
      const material = (this.materials[name] ??= loaded.material);
      if (!keepMaps && material !== loaded.material) {
        textures(material).forEach((texture) => texture.dispose());
        material.copy(loaded.material).needsUpdate = true;
      }
      material.forceSinglePass = true;
      const mesh = Object.assign(new THREE.Mesh(loaded.geometry, material), { name, receiveShadow: true });
      Object.assign(mesh, { castShadow: name === "skin", morphTargetDictionary: loaded.morphTargetDictionary });
      this.add(mesh);
    }
    this.dress(this.inClay);
  }

  paint(slot, texture) {
    for (const material of [this.materials.skin, this.materials.tongue].filter(Boolean)) {
      material[slot]?.dispose();
      Object.assign(material, { [slot]: texture, needsUpdate: true });
      if (slot === "map") material.color.set(0xffffff);
    }
  }

  dress(inClay) {
    this.inClay = inClay;
    for (const mesh of this.children) {
      mesh.material = inClay ? this.clay : this.materials[mesh.name];
      mesh.visible = !(inClay && SEE_THROUGH.includes(mesh.name));
    }
  }

  pose(weights) {
    for (const mesh of this.children) {
      for (const [name, index] of Object.entries(mesh.morphTargetDictionary ?? {})) {
        mesh.morphTargetInfluences[index] = weights[name] ?? 0;
      }
    }
  }
}

// A head, its lights and a camera, drawn onto one canvas.
class Booth {
  head = new Bust();
  lamps = lamps();
  scene = new THREE.Scene().add(this.head, this.lamps);
  camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW_DEGREES, 1, 0.05, 10);

  constructor(canvas) {
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true, alpha: true });
    this.plain = wantsPlain(this.renderer.getContext());
    if (this.plain) {
      this.lamps.add(new THREE.HemisphereLight(0xf2f4ff, 0x8a8078, 0.95));
    } else {
      this.renderer.shadowMap.enabled = true;
      this.scene.environment = room(this.renderer);
    }
  }

  resize(columns, rows) {
    this.renderer.setSize(columns, rows, false);
    this.camera.aspect = columns / rows;
    this.camera.updateProjectionMatrix();
  }

  draw() {
    this.renderer.render(this.scene, this.camera);
  }
}

export default {
  template: `<div class="viewer"><canvas ref="canvas" aria-label="The head"></canvas></div>`,

  mounted() {
    this.booth = new Booth(this.$refs.canvas);
    this.head = this.booth.head;
    this.orbit = new OrbitControls(this.booth.camera, this.$refs.canvas);
    Object.assign(this.orbit, { minDistance: 0.2, maxDistance: 3, zoomToCursor: true });
    this.orbit.addEventListener("change", () => this.invalidate());
    this.loader = new GLTFLoader();
    this.weights = {};
    this.queue = Promise.resolve();
    new ResizeObserver(() => this.resize()).observe(this.$el);
    this.resize();
    this.look("Quarter");
  },

  methods: {
    resize() {
      const scale = Math.min(devicePixelRatio, 2);
      this.booth.resize(Math.round(this.$el.clientWidth * scale), Math.round(this.$el.clientHeight * scale));
      this.draw();
    },

    draw() {
      this.head.pose(this.weights);
      this.booth.draw();
      Object.assign(this.$el.dataset, this.pending);
      this.pending = {};
    },

    // However many changes arrive while a slow frame is being drawn, they cost one more frame.
    invalidate() {
      this.frame ??= requestAnimationFrame(() => {
        this.frame = null;
        this.draw();
      });
    },

    // Pictures load side by side and are shown in order. One that a later edit has overtaken is dropped.
    present(edit, stage, loading, apply) {
      this.latestEdit = edit;
      this.queue = this.queue
        .then(async () => {
          const loaded = await loading;
          if (edit !== this.latestEdit) return;
          apply(loaded);
          this.pending = { edit, stage };
          this.invalidate();
        })
        .catch(console.error);
    },

    showMesh(edit, stage, url) {
      const wear = (gltf) => {
        this.head.wear(gltf, { keepMaps: stage === "geometry" });
        const names = this.head.children[0].morphTargetDictionary;
        if (names && !this.shapeNames) this.$emit("shapes", (this.shapeNames = Object.keys(names)));
      };
      this.present(edit, stage, this.loader.loadAsync(url), wear);
    },

    showMaps(edit, stage, urls) {
      const load = async ([slot, url]) => {
        const texture = await new THREE.TextureLoader().loadAsync(url);
        const colorSpace = slot === "map" ? THREE.SRGBColorSpace : THREE.NoColorSpace;
        return [slot, Object.assign(texture, { flipY: false, colorSpace })];
      };
      const paint = (maps) => maps.forEach((each) => this.head.paint(...each));
      this.present(edit, stage, Promise.all(Object.entries(urls).map(load)), paint);
    },

    async photograph(url, canvasId) {
      const [gltf] = await Promise.all([this.loader.loadAsync(url), this.queue]);
      const booth = (this.smallBooth ??= new Booth());
      const [target, [width, height]] = [getHtmlElement(canvasId), THUMBNAIL_PIXELS];
      booth.resize(width, height);
      aim(booth.camera, THUMBNAIL_VIEW);
      booth.head.wear(gltf, { keepMaps: false });
      booth.draw();
      Object.assign(target, { width, height }).getContext("2d").drawImage(booth.renderer.domElement, 0, 0);
      target.dataset.drawn = "";
    },

    isPlain() {
      return this.booth.plain;
    },

    look(view) {
      this.orbit.target.copy(aim(this.booth.camera, VIEWS[view]));
      this.orbit.update();
      this.invalidate();
    },

    turnLight(degrees) {
      this.booth.lamps.rotation.y = this.booth.scene.environmentRotation.y = THREE.MathUtils.degToRad(degrees);
      this.invalidate();
    },

    showClay(inClay) {
      this.head.dress(inClay);
      this.invalidate();
    },

    pose(goal) {
      const [from, started] = [this.weights, performance.now()];
      const step = () => {
        const share = THREE.MathUtils.smoothstep(performance.now() - started, 0, EASE_MS);
        const mix = (name) => [name, THREE.MathUtils.lerp(from[name] ?? 0, goal[name] ?? 0, share)];
        this.weights = Object.fromEntries(Object.keys({ ...from, ...goal }).map(mix));
        this.invalidate();
        if (share < 1) this.easing = requestAnimationFrame(step);
        else this.pending = { ...this.pending, pose: Object.keys(goal) };
      };
      cancelAnimationFrame(this.easing);
      this.easing = requestAnimationFrame(step);
    },
  },
};
