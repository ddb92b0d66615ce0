export default { type: jsPsychSynthIllusion };
